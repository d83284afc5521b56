"""The page of causes, from their docstrings and decorators."""

from tokviz.analysis.diagnose.causes import CAUSES

_HEAD = """\
# Causes of mismatched ids

The causes that [a diagnosis](../guide/diagnose.md) replays. *Reports* is how many of 150
public bug reports against
transformers, tokenizers, llama.cpp, vLLM and ports showed the cause (model-labelled): a rough order, not a
survey. A *broad* cause fits other faults too, and so comes later in a tie.

| cause | reports | what happened | what is replayed |
|---|---|---|---|
"""
_FOOT = """
To add a cause, write one function in `tokviz/analysis/diagnose/causes/` and a fault for it in
`tests/support/other_side.py`. `python -m scripts.write_docs` writes this page.
"""


def page() -> str:
    rows = (
        f"| `{c.name}`{' (broad)' * c.broad} | {c.reports or '–'} | {c.summary} | {c.replays} |\n"
        for c in sorted(CAUSES.values(), key=lambda cause: (-cause.reports, cause.name))
    )
    return _HEAD + "".join(rows) + _FOOT
