"""Rewrites a template's syntax tree so that it calls the hooks of `TracingEnvironment`."""

import itertools
from collections.abc import Iterator

from jinja2 import Environment, nodes
from jinja2.visitor import NodeTransformer

#: The start of each hook's filter name. The space keeps it apart from the names that a template can write.
HOOK = "trace "

#: The length and the line number of each part of a literal.
Lines = tuple[tuple[int, int], ...]


def instrumented(environment: Environment, source: str) -> nodes.Template:
    tree = _Instrumenter(dict(_string_lines(environment, source))).visit(environment.parse(source))
    assert isinstance(tree, nodes.Template)
    tree.set_environment(environment)
    return tree


class _Instrumenter(NodeTransformer):
    def __init__(self, string_lines: dict[tuple[int, str], Lines]) -> None:
        self._string_lines = string_lines
        self._loop_numbers = itertools.count()

    def visit_Const(self, node: nodes.Const) -> nodes.Expr:
        if not isinstance(node.value, str):
            return node
        lines = self._string_lines.get((node.lineno, node.value), ((len(node.value), node.lineno),))
        return _hook("literal", node, lines)

    def visit_TemplateData(self, node: nodes.TemplateData) -> nodes.Expr:
        lengths = [len(line) + 1 for line in node.data.split("\n")]
        lengths[-1] -= 1
        lines = tuple(zip(lengths, itertools.count(node.lineno)))
        return _hook("literal", nodes.Const(node.data, lineno=node.lineno), lines)

    def visit_Output(self, node: nodes.Output) -> nodes.Output:
        node.nodes = [_hook("printed", self.visit(child), child.lineno) for child in node.nodes]
        return node

    def visit_Concat(self, node: nodes.Concat) -> nodes.Expr:
        return _hook(
            "concatenated", nodes.List([self.visit(part) for part in node.nodes], lineno=node.lineno)
        )

    def visit_Assign(self, node: nodes.Assign) -> nodes.Assign:
        node.node = self.visit(node.node)
        if isinstance(node.target, nodes.Name):
            node.node = _hook("assigned", node.node)
        return node

    def visit_For(self, node: nodes.For) -> list[nodes.Node]:
        self.generic_visit(node)
        number, line = next(self._loop_numbers), node.lineno
        targets = [node.target] if isinstance(node.target, nodes.Name) else node.target.find_all(nodes.Name)
        items = nodes.List([nodes.Name(target.name, "load", lineno=line) for target in targets], lineno=line)
        node.body.insert(0, nodes.ExprStmt(_hook("entered", items, number), lineno=line))
        return [node, nodes.ExprStmt(_hook("left", nodes.Const(number, lineno=line)), lineno=line)]


def _hook(name: str, value: nodes.Node, *constants: object) -> nodes.Filter:
    arguments = [nodes.Const(constant, lineno=value.lineno) for constant in constants]
    return nodes.Filter(value, HOOK + name, arguments, [], None, None, lineno=value.lineno)


def _string_lines(environment: Environment, source: str) -> Iterator[tuple[tuple[int, str], Lines]]:
    """Yield each string literal of a template, with the source line that each part of it is on.

    The syntax tree lacks this, because it cannot tell a line break from an escaped one. Adjacent strings,
    such as `'a' 'b'`, are one literal.
    """
    tokens = (token for token in environment.lex(source) if token[1] != "whitespace")
    for kind, group in itertools.groupby(tokens, key=lambda token: token[1]):
        if kind == "string":
            parts = [
                (_unescaped(text), number)
                for line, _, written in group
                for number, text in enumerate(_lines_of(written[1:-1]), line)
            ]
            key = (parts[0][1], "".join(text for text, _ in parts))
            yield key, tuple((len(text), line) for text, line in parts)


def _lines_of(text: str) -> list[str]:
    *lines, last = text.split("\n")
    return [*(line + "\n" for line in lines), last]


def _unescaped(text: str) -> str:
    return text.encode("ascii", "backslashreplace").decode("unicode-escape")
