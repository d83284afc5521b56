"""The page of limits, from the values, comments and docstrings in tokviz/limits.py."""

import ast
import inspect
import re
from collections.abc import Iterator

from scripts.write_docs.markdown import document, table
from tokviz import limits

_INTRODUCTION = """\
Input that exceeds a limit gets a message that names the limit. Python raises a `TokvizError`, the command
line exits with status 2, and the app shows the message on the page. The last column is the name of the limit
in `tokviz/limits.py`."""
_UNITS = {"bytes": " bytes", "chars": " characters", "seconds": " s", "tokens": " tokens"}
_BYTE_UNITS = {"GB": 10**9, "MB": 10**6, "kB": 10**3}
# A section starts at a block of `# ` comments. Its first line is the heading.
_SECTION = re.compile(r"^# (.*)\n((?:# .*\n)*)", re.MULTILINE)


def _unit(name: str) -> str:
    """Return the unit that the last word of a limit's name implies, or "" for a plain count."""
    return _UNITS.get(name.lower().rpartition("_")[2], "")


def _amount(value: float | dict[str, float], unit: str) -> str:
    """Return a value with its unit: `_amount(200_000, " bytes")` is "200 kB"."""
    if isinstance(value, dict):
        return ", ".join(f"{_amount(number, unit)} for {key}" for key, number in value.items())
    for symbol, size in _BYTE_UNITS.items():
        if unit == " bytes" and value >= size:
            return f"{value / size:g} {symbol}"
    return f"{value:,.12g}{unit}"


def _formula(function: ast.FunctionDef) -> str:
    """Return the expression that a limit's function returns, with its unit."""
    statement = function.body[-1]
    assert isinstance(statement, ast.Return) and statement.value
    expression = re.sub(r"\b\d{4,}\b", lambda digits: f"{int(digits[0]):,}", ast.unparse(statement.value))
    return f"`{expression}`{_unit(function.name)}"


def _rows(source: str) -> Iterator[tuple[str, str, str]]:
    """Yield the description, value and name of each limit that `source` defines."""
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef):
            name, value = node.name, _formula(node)
            description = re.sub("^Return the", "The", ast.get_docstring(node) or "")
        elif isinstance(node, ast.Assign):
            name = ast.unparse(node.targets[0])
            value = _amount(getattr(limits, name), _unit(name))
            comment = re.search(rf"((?:^#: .*\n)+){name} =", source, re.MULTILINE)
            description = comment[1].replace("#: ", "") if comment else ""
        else:
            raise ValueError(f"A limit must be a plain assignment or a function: {ast.unparse(node)}")
        if not description:
            raise ValueError(f"{name} needs a `#:` comment or a docstring in tokviz/limits.py.")
        yield " ".join(description.split()), value, f"`{name}`"


def page() -> str:
    parts = _SECTION.split(inspect.getsource(limits))[1:]
    blocks = [_INTRODUCTION]
    for heading, remarks, source in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        blocks.append(f"## {heading}")
        if remarks:
            blocks.append(remarks.replace("# ", "").strip())
        blocks.append(table(["what is limited", "limit", "name"], _rows(source)))
    return document("Limits", "tokviz/limits.py", blocks)
