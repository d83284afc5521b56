"""The Jinja environment in which transformers 5 renders chat templates."""

import json
from collections.abc import Callable
from datetime import datetime
from typing import Any, NoReturn

from jinja2 import TemplateError, nodes
from jinja2.exceptions import SecurityError
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.utils import Namespace


class RaisedByTemplate(TemplateError):
    """The error that a template raises with its function `raise_exception`."""


class GenerationTag(Extension):
    """The `{% generation %}` block, which marks the text that a model is trained to write."""

    tags = {"generation"}  # noqa: RUF012

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        return nodes.CallBlock(self.call_method("_render_block"), [], [], body).set_lineno(line)

    def _render_block(self, caller: Callable[[], str]) -> str:
        assert isinstance(self.environment, ChatEnvironment)
        return self.environment.generated(caller())


class PublicNamespace(Namespace):
    """A namespace that refuses names with a leading underscore, such as those of special methods."""

    def __init__(self, /, *args: Any, **kwargs: Any) -> None:
        super().__init__()
        for name, value in dict(*args, **kwargs).items():
            self[name] = value

    def __setitem__(self, name: str, value: Any) -> None:
        if isinstance(name, str) and name.startswith("_"):
            raise SecurityError(f"a namespace cannot store the attribute {name!r}")
        super().__setitem__(name, value)


class DictMaker:
    """A replacement for `dict`. The class itself would let a template call `dict.update(message, …)`."""

    def __call__(self, /, *args: Any, **kwargs: Any) -> dict[Any, Any]:
        return dict(*args, **kwargs)

    def fromkeys(self, keys: Any, value: Any = None) -> dict[Any, Any]:
        return dict.fromkeys(keys, value)


class ChatEnvironment(ImmutableSandboxedEnvironment):
    """Jinja's immutable sandbox, with the options and the extra functions that chat templates expect."""

    # Jinja would otherwise compute a huge constant such as `'x' * 10**8` while it compiles.
    intercepted_binops = frozenset(("*", "**"))

    def __init__(self) -> None:
        super().__init__(trim_blocks=True, lstrip_blocks=True, extensions=[GenerationTag, loopcontrols])
        self.now = datetime.now()
        #: The length of the output so far, and the spans of the generation blocks, in the current rendering.
        self.written = 0
        self.blocks: list[tuple[int, int]] = []
        #: The private attributes that the template asked for. Jinja answers with an undefined value.
        self.refused: list[str] = []
        self.filters["tojson"] = to_json
        self.globals.update(
            raise_exception=_raise_exception,
            strftime_now=lambda format: self.format_now(format),
            dict=DictMaker(),
            namespace=PublicNamespace,
        )

    def format_now(self, format: str) -> str:
        return self.now.strftime(format)

    def generated(self, text: str) -> str:
        """Record the span of a `{% generation %}` block, and return its text.

        As in transformers, the span starts at the current end of the output. That position is wrong for a
        block in a macro or a `set`, whose text is written later.
        """
        self.blocks.append((self.written, self.written + len(text)))
        return text

    def unsafe_undefined(self, obj: Any, attribute: str) -> Any:
        if attribute.startswith("__"):
            self.refused.append(str(attribute))
        return super().unsafe_undefined(obj, attribute)


def to_json(
    x: Any, ensure_ascii: bool = False, indent: Any = None, separators: Any = None, sort_keys: bool = False
) -> str:
    """Return JSON without the sorting and the HTML escapes of Jinja's own filter."""
    return json.dumps(x, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys)


def _raise_exception(message: str) -> NoReturn:
    raise RaisedByTemplate(message)
