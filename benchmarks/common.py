"""The text, the tokenizers and the score sheet that the benchmarks share."""

import ast
import functools
import os
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from pydoc_data.topics import topics

from tests.support import hub_file, outside_file

MEGABYTE = 1_000_000


@functools.cache
def english(size: int = MEGABYTE) -> str:
    """Return real prose: Python's language reference, then the standard library's docstrings.

    No paragraph repeats. TOKVIZ_BENCHMARK_TEXT names a UTF-8 file to take instead.
    """
    if path := os.environ.get("TOKVIZ_BENCHMARK_TEXT"):
        return Path(path).read_text(encoding="utf-8")[:size]
    paragraphs: dict[str, None] = {}
    length = 0
    for document in _documents():
        for paragraph in document.split("\n\n"):
            length += 0 if paragraph in paragraphs else len(paragraph) + 2
            paragraphs[paragraph] = None
        if length > size:
            break
    return "\n\n".join(paragraphs)[:size]


def _documents() -> Iterator[str]:
    yield from topics.values()
    library = Path(sysconfig.get_path("stdlib"))
    packages = ("asyncio", "email", "http", "logging", "unittest")
    for file in sorted(
        [*library.glob("*.py"), *(f for name in packages for f in library.glob(f"{name}/*.py"))]
    ):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and (
                text := ast.get_docstring(node)
            ):
                yield text


def tokenizer_files() -> dict[str, str]:
    files = {name: hub_file(name) for name in ("gpt2", "bert-base-uncased", "xlm-roberta-base")}
    return {
        name: str(path) for name, path in (files | {"phi3": outside_file("tokenizers/phi3.json")}).items()
    }


class Sheet:
    """A report that prints each ratio beside its target, and records whether a target was missed."""

    def __init__(self) -> None:
        self.missed = False

    def speedup(self, what: str, ours: float, before: float, target: float) -> None:
        """Print how many times faster `ours` is than `before`. Both are in seconds."""
        met = before >= target * ours
        self.missed |= not met
        figures = f"{before:8.3f} / {ours:7.3f} s  = {before / ours:5.1f}× faster"
        print(f"{what:<44}{figures}  target {target:g}×  {'met' if met else 'MISSED'}", flush=True)

    def ratio(self, what: str, ours: float, base: float, target: float, unit: str = "s") -> None:
        met = ours <= target * base
        self.missed |= not met
        figures = f"{ours:8.3f} / {base:7.3f} {unit:<2} = {ours / base:5.2f}×"
        print(f"{what:<44}{figures}  target {target:g}×  {'met' if met else 'MISSED'}", flush=True)
