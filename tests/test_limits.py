"""Input past a limit gets a message that names it, in the API, the CLI and the app.

Each way in is tried in a child process that the system ends if it passes its caps.
"""

import json
import re
import subprocess
import sys

import pytest

from tests.support import DATA, ROOT
from tokviz import limits
from tokviz.formats.sources.bundle import Bundle

CPU_SECONDS, MEMORY_BYTES = 90, 2_000_000_000

SMALL = {"version": "1.0", "model": {"type": "WordLevel", "vocab": {"?": 0, "a": 1}, "unk_token": "?"}}


def faulty(name):
    return (DATA / "faulty" / f"{name}.json").read_bytes()


def small(**parts):
    return json.dumps(SMALL | parts).encode()


def splitting(pattern):
    split = {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
    return small(pre_tokenizer=split)


def cases():
    """Return a file, a text, and a pattern for the expected message, for each limit."""
    double = {"type": "Replace", "pattern": {"String": "a"}, "content": "a" * 1000}
    return {
        "file size": (b" " * (limits.MAX_FILE_BYTES + 1), "a", "100 MB"),
        "JSON depth": (b'{"model": ' + b"[" * 100_000 + b"]" * 100_000 + b"}", "a", "200 levels"),
        "Sequence nesting": (faulty("nest-64"), "a", r"\b6[34]\b"),
        "growth": (faulty("replace-double-30"), "a", "limit"),
        "growth in the decoder": (
            small(decoder={"type": "Sequence", "decoders": [double] * 4}),
            "a",
            "limit",
        ),
        "padding": (faulty("pad-fixed-1e08"), "a", "limit"),
        "pattern length": (splitting("a" * 100_001), "a", "100,000 characters"),
        "pattern nesting": (splitting("(" * 65 + "a" + ")" * 65), "a", "64 deep"),
        "pattern classes": (splitting(r"[\w\d]" * 1_001), "a", "1,000 classes"),
        "pattern size": (splitting("(?:a{1000}){1000}"), "a", "200,000 parts"),
        "exponential pattern": (splitting("(a|aa|a)+$|b"), "a" * 1000 + "!", r"more than 2\.0 s"),
        "quadratic pattern": (faulty("regex-quadratic-100000"), " " * 100_000 + "a", r"more than 2\.2 s"),
    }


def api(path, text):
    import tokviz

    try:
        tok = tokviz.load(path)
        tok.decode(tok.encode(text).ids)
    except tokviz.TokvizError as error:
        return str(error)
    return "no error"


def cli(path, text):
    from click.testing import CliRunner

    from tokviz.cli import main

    for args in (["encode", str(path), text], ["decode", str(path), "1"]):
        if (result := CliRunner().invoke(main, args, catch_exceptions=False)).exit_code == 2:
            return result.stderr
    return "no error"


def app(path, text):
    from tests.support.apptest import open_page, shown_text, visit_of
    from tokviz.errors import TokvizError
    from tokviz.ui.session.startup import starting_workspace
    from tokviz.ui.session.workspace import Origin

    space, _ = starting_workspace()
    try:
        entry = space.add(Bundle.of("mine", path.read_bytes()), Origin("upload"))
    except TokvizError as error:
        return str(error)
    at = open_page(entries=space.entries, a=entry.name, text=text)
    # If a decoder fails, the tokens are still shown, and the decoder's step has the message.
    views = visit_of(at).results.get("pipeline-view")
    return shown_text(at) + (views[1].to_json() if views else "")


def run_all(way, path):
    """Try every case through one interface, and print the messages. This runs in the child process."""
    said = {}
    for name, (data, text, _) in cases().items():
        path.write_bytes(data)
        said[name] = globals()[way](path, text)
    print(json.dumps(said))


def capped(code):
    pytest.importorskip("resource")
    caps = (
        "import resource; from pathlib import Path; from tests.test_limits import *\n"
        f"resource.setrlimit(resource.RLIMIT_CPU, ({CPU_SECONDS},) * 2)\n"
        f"resource.setrlimit(resource.RLIMIT_DATA, ({MEMORY_BYTES},) * 2)\n"
    )
    done = subprocess.run([sys.executable, "-c", caps + code], capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("way", ["api", "cli", "app"])
def test_each_limit_is_named_within_the_caps(way, tmp_path):
    said = json.loads(capped(f"run_all({way!r}, Path({str(tmp_path / 'tokenizer.json')!r}))"))
    assert not {
        name: said[name][:300] for name, case in cases().items() if not re.search(case[2], said[name])
    }


@pytest.mark.slow
def test_overflow_windows_are_refused_but_never_block_the_ids():
    code = """
import tokviz
encoding = tokviz.load(faulty("trunc-overflow-512-511-50k-tokens")).encode("a " * 50_000)
assert encoding.ids == [1] * 512
with pytest.raises(tokviz.TokvizError, match="limit"):
    encoding.overflowing
"""
    capped(code)


@pytest.mark.slow
def test_golden_files_and_standard_input_have_the_file_limit():
    code = """
import tokviz
from click.testing import CliRunner
from tokviz.cli import main
large = b" " * (limits.MAX_FILE_BYTES + 1)
for files in ([large], [b"[[1]]", large]):
    with pytest.raises(tokviz.TokvizError, match="100 MB"):
        tokviz.verify(tokviz.load(small()), *files)
result = CliRunner().invoke(main, ["encode", "wordpiece"], input=large)
assert result.exit_code == 2 and "100 MB" in result.stderr
"""
    capped(code)
