"""Tries many files with the real library. Each gets a forked process, because some abort the library."""

import json
import os
import resource
import signal
import subprocess
import sys

TEXTS = ["a", "Hello, wörld! 12 東京 🤗", "", " a b  ab\nabc ", "a b " * 40]


def verdicts(files, *, python=sys.executable):
    """Return "refuses", "fails" (to encode or decode one of TEXTS) or "runs" for each file's text."""
    done = subprocess.run(
        [python, __file__], input=json.dumps(list(files)), capture_output=True, text=True, check=True
    )
    return done.stdout.split()


def _try(library, file, loaded):
    resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.setitimer(signal.ITIMER_VIRTUAL, 2)
    tokenizer = library.Tokenizer.from_str(file)
    tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
    os.write(loaded, b"y")
    for text in TEXTS:
        tokenizer.decode(tokenizer.encode(text).ids)


def _verdict(library, file):
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            _try(library, file, writer)
        except BaseException:
            os._exit(1)
        os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as pipe:
        has_loaded = pipe.read()
    status = os.waitpid(child, 0)[1]
    return "refuses" if not has_loaded else "fails" if status else "runs"


if __name__ == "__main__":
    os.environ.update(TOKENIZERS_PARALLELISM="false", RAYON_NUM_THREADS="1", RUST_BACKTRACE="0")
    import tokenizers

    print(*[_verdict(tokenizers, file) for file in json.load(sys.stdin)])
