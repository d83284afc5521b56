"""Runs files in an old release of `tokenizers`. `.venv-old` has each release in a folder of its own."""

import json
import subprocess
import sys
from pathlib import Path

_SCRIPT = """
import json, sys
sys.path.insert(0, sys.argv[1])
import tokenizers
assert sys.argv[1].endswith(tokenizers.__version__)

def run(file):
    try:
        tok = tokenizers.Tokenizer.from_str(file)
    except Exception as error:
        return str(error)
    return [[tok.encode(text).ids for text in ("a b", "aa", "ab é", "a<s>b")], tok.decode([3, 4, 1])]

json.dump(list(map(run, json.load(sys.stdin))), sys.stdout)
"""


def results_by_release(files):
    """Return, for each release, each file's ids and decoded text, or the message that refuses the file."""
    return {
        folder.name: json.loads(
            subprocess.check_output([sys.executable, "-c", _SCRIPT, folder], input=json.dumps(files).encode())
        )
        for folder in Path(sys.prefix, "releases").iterdir()
    }
