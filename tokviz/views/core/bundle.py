"""Joins ES modules and their style sheets into one script and one sheet, so that users need no Node.

The bundler understands these forms, each at the start of a line, and refuses all others:

    import { a, b as c } from "./file.js";
    import NAME from "./file.json" with { type: "json" };
    export function name    export async function name    export const name    export class name

It removes comments and indentation, because the app sends a view's code again with every keystroke. It
never changes a string, a template string or a regular expression.
"""

import functools
import json
import os
from dataclasses import dataclass
from pathlib import Path

import regex

VIEWS = Path(__file__).parent.parent

# A slash starts a regular expression only where a value can start. Anywhere else it is a division.
_COMMENT_OR_LITERAL = r"""(?xs)
    (?P<comment> //[^\n]* | /\*.*?\*/ )
  | (?P<literal>
        "(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+'
      | `(?: [^`\\$] | \\. | \$(?&braces) | \$ )*+`
      | /(?<=(?:^|[-+*%=(,:;<>\[{!&|?]|\b(?:return|typeof|case|else|of|in))\s*/)
        (?: [^/\\\[\n] | \\. | \[(?:[^\]\\\n]|\\.)*+\] )++/
    )
    (?(DEFINE)(?P<braces> \{ (?: (?&comment) | (?&literal) | (?&braces) | [^{}] )*+ \} ))
"""
# While a module is rewritten, each literal is replaced by its number between two NUL characters.
_PLACEHOLDER = r"\x00(\d+)\x00"
_IMPORT = rf"(?m)^import (?:\{{(?P<names>[\w\s,]*)\}}|(?P<default>\w+)) from (?P<path>{_PLACEHOLDER})"
_IMPORT += rf"(?P<attributes> with \{{ type: {_PLACEHOLDER} \}})?;"
_EXPORT = r"(?m)^export ((?:async )?function|const|class) (\w+)"
_OTHER_FORM = r"(?<![.\w$])(?:import|export)\b(?!:).*"


class BundleError(ValueError):
    """A script that the bundler cannot join correctly. Only a developer can cause this error."""


@dataclass(frozen=True)
class BundledCode:
    """The joined code. `script` declares a constant for each export of the entry files."""

    script: str
    css: str


@dataclass(frozen=True)
class _Module:
    """One file, as an expression whose value is the file's exports."""

    expression: str
    exports: tuple[str, ...] = ()
    imports: tuple[tuple[Path, tuple[str, ...]], ...] = ()


def bundle(kind: str) -> BundledCode:
    """Return the code of one kind of view. It declares `render`, `mountInApp` and `mountStandalone`."""
    return bundle_files(VIEWS / "browser/mount.js", VIEWS / f"{kind}.js")


@functools.cache
def bundle_files(*entries: Path) -> BundledCode:
    """Join the entry files and all that they import. `name.css` is included if it is beside `name.js`."""
    files = list(dict.fromkeys(file for entry in entries for file in with_imports(entry)))
    lines = ["const modules = {};", *(f"{_reference(file)} = {_module(file).expression};" for file in files)]
    lines += [f"const {{ {', '.join(_module(entry).exports)} }} = {_reference(entry)};" for entry in entries]
    sheets = [sheet for file in files if (sheet := file.with_suffix(".css")).exists()]
    return BundledCode("\n".join(lines) + "\n", "".join(map(_compact_css, sheets)))


def with_imports(file: Path, importers: tuple[Path, ...] = ()) -> list[Path]:
    """Return the files that `file` needs, in the order in which they must run, and then `file`."""
    if file in importers:
        cycle = " -> ".join(each.name for each in (*importers, file))
        raise BundleError(f"{file} is in an import cycle: {cycle}. Move the shared code to another file.")
    files = []
    for imported, names in _module(file).imports:
        if missing := [name for name in names if name not in _module(imported).exports]:
            raise BundleError(f"{file} imports {missing[0]}, but {imported} has no `export` of that name.")
        files += with_imports(imported, (*importers, file))
    return list(dict.fromkeys([*files, file]))


def _reference(file: Path) -> str:
    return f"modules[{json.dumps(Path(os.path.relpath(file, VIEWS)).as_posix())}]"


@functools.cache
def _module(file: Path) -> _Module:
    source = file.read_text(encoding="utf-8")
    if file.suffix == ".json":
        return _Module(json.dumps(json.loads(source), separators=(",", ":")))
    code, literals = _hide_literals(source)
    imports = []

    def rewrite_import(match: regex.Match[str]) -> str:
        imported = _imported_file(file, match, literals)
        names = [name.split() for name in (match["names"] or "").split(",") if name.strip()]
        imports.append((imported, tuple(words[0] for words in names)))
        target = match["default"] or f"{{ {', '.join(': '.join(words[::2]) for words in names)} }}"
        return f"const {target} = {_reference(imported)};"

    exports = tuple(name for _, name in regex.findall(_EXPORT, code))
    code = regex.sub(_EXPORT, r"\1 \2", code)
    _refuse_other_forms(file, code, literals)
    code = regex.sub(r"(?m)^\s+|[ \t]+$", "", regex.sub(_IMPORT, rewrite_import, code))
    expression = f"(() => {{\n{_restore_literals(code, literals)}\nreturn {{ {', '.join(exports)} }};\n}})()"
    return _Module(expression, exports, tuple(imports))


def _imported_file(importer: Path, match: regex.Match[str], literals: list[str]) -> Path:
    """Return the file that an import statement names."""
    path = _restore_literals(match["path"], literals)[1:-1]
    suffix = ".json" if match["default"] else ".js"
    if not (path.startswith(".") and path.endswith(suffix)) or bool(match["attributes"]) != (
        suffix == ".json"
    ):
        raise _unsupported(importer, _restore_literals(match[0], literals))
    file = Path(os.path.normpath(importer.parent / path))
    if not file.is_file():
        raise BundleError(f"{importer} imports {path}, which does not exist.")
    return file


def _refuse_other_forms(file: Path, code: str, literals: list[str]) -> None:
    if other := regex.search(_OTHER_FORM, regex.sub(_IMPORT, "", code)):
        raise _unsupported(file, _restore_literals(other[0], literals))


def _unsupported(file: Path, statement: str) -> BundleError:
    return BundleError(f"{file}: cannot bundle `{statement}`. Use one of the forms listed in {__name__}.")


def _hide_literals(source: str) -> tuple[str, list[str]]:
    """Return the code without comments and with placeholders for its literals, and those literals."""
    literals: list[str] = []

    def hide(match: regex.Match[str]) -> str:
        if match[0].startswith(("//", "/*")):
            return "\n" if "\n" in match[0] else " "
        literals.append(match[0])
        return f"\0{len(literals) - 1}\0"

    return regex.sub(_COMMENT_OR_LITERAL, hide, source), literals


def _restore_literals(code: str, literals: list[str]) -> str:
    return regex.sub(_PLACEHOLDER, lambda match: literals[int(match[1])], code)


def _compact_css(sheet: Path) -> str:
    """Return a sheet without its indentation and without the comments that start a line."""
    css = regex.sub(r"(?ms)^\s*/\*.*?\*/", "", sheet.read_text(encoding="utf-8"))
    return regex.sub(r"(?<=[{};])\n\s*|(?<=\n)\s+", "", css)
