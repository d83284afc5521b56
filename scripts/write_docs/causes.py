"""The page of causes, from their docstrings and decorators."""

from tokviz.analysis.diagnose.causes import CAUSES

_HEAD = """\
# Causes of mismatched ids

[A diagnosis](../guide/diagnose.md) tries each of these causes. The two *sides* are this tokenizer and the
program that gave the other ids. *Reports* is how many of 150 public bug reports against transformers,
tokenizers, llama.cpp, vLLM and ports had the cause (model-labelled). It gives a rough order and is not a
survey. A *broad* cause can also match ids that have a different cause, so it needs evidence.

| cause | reports | what happened | what is tried |
|---|---|---|---|
"""
_FOOT = """
To add a cause, write one function in `tokviz/analysis/diagnose/causes/` and imitate the cause in
`tests/support/other_side.py`. `python -m scripts.write_docs` writes this page.
"""


def page() -> str:
    rows = (
        f"| `{c.name}`{' (broad)' * c.broad} | {c.reports or '–'} | {c.summary} | {c.replays} |\n"
        for c in sorted(CAUSES.values(), key=lambda cause: (-cause.reports, cause.name))
    )
    return _HEAD + "".join(rows) + _FOOT
