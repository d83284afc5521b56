"""Joins the ES modules that one kind of view imports into one script and one style sheet."""

import functools
import json
import posixpath
import re
from dataclasses import dataclass
from pathlib import Path

VIEWS = Path(__file__).parent.parent

_IMPORT = re.compile(r'^import (\{[^}]*\}|\w+) from "(\.[\w./-]+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export ((?:async )?function|const|class) (\w+)", re.MULTILINE)
_INDENT_OR_COMMENT = re.compile(r"^\s*(?://.*\n|/\*.*\*/\n)|^\s+", re.MULTILINE)


@dataclass(frozen=True)
class ViewAssets:
    """`script` declares `core` and `render`, for the host's own last line to start the view with."""

    script: str
    css: str


@functools.cache
def bundle(kind: str) -> ViewAssets:
    files = list(dict.fromkeys([*_with_imports("core/core.js"), *_with_imports(f"{kind}.js")]))
    modules = "".join(f"modules[{json.dumps(name)}] = {_module(name)};\n" for name in files)
    entry = f'const core = modules["core/core.js"], {{ render }} = modules["{kind}.js"];\n'
    sheets = [(VIEWS / name).with_suffix(".css") for name in files]
    css = "".join(_compact(sheet.read_text(encoding="utf-8")) for sheet in sheets if sheet.exists())
    return ViewAssets(f"const modules = {{}};\n{modules}{entry}", css)


def _read(name: str) -> str:
    return (VIEWS / name).read_text(encoding="utf-8")


def _compact(source: str) -> str:
    """The app sends a view's code again with every keystroke."""
    return _INDENT_OR_COMMENT.sub("", source)


def _with_imports(name: str) -> list[str]:
    """A file, after everything that it needs."""
    imported = [_resolve(name, path) for _, path in _IMPORT.findall(_read(name))]
    return [*(file for needed in imported for file in _with_imports(needed)), name]


def _resolve(importer: str, path: str) -> str:
    """Return an imported file's path from `views/`."""
    return posixpath.normpath(posixpath.join(posixpath.dirname(importer), path))


def _module(name: str) -> str:
    """An expression whose value is what the file exports."""
    source = _read(name)
    if name.endswith(".json"):
        return json.dumps(json.loads(source), separators=(",", ":"))
    exports = ", ".join(exported for _, exported in _EXPORT.findall(source))
    source = _IMPORT.sub(
        lambda m: f'const {m[1].replace(" as ", ": ")} = modules["{_resolve(name, m[2])}"];', source
    )
    body = _compact(_EXPORT.sub(r"\1 \2", source))
    return f"(() => {{\n{body}return {{ {exports} }};\n}})()"
