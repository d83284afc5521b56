"""Finds the variables that a template reads from its caller, and the values that it mentions for each."""

from collections.abc import Iterator
from typing import Any

from jinja2 import Environment, meta, nodes


def describe(environment: Environment, source: str) -> dict[str, Any]:
    """Return the template's variables, its literal texts, and the lines of its generation blocks."""
    tree = environment.parse(source)
    names = sorted(name for name in meta.find_undeclared_variables(tree) if _is_input(tree, name))
    calls = (block for block in tree.find_all(nodes.CallBlock))
    return {
        "variables": [
            {
                "name": name,
                "lines": sorted({use.lineno for use in tree.find_all(nodes.Name) if use.name == name}),
                "values": list({repr(value): value for value in _values(tree, name)}.values()),
            }
            for name in names
        ],
        "generation_lines": [b.lineno for b in calls if isinstance(b.call.node, nodes.ExtensionAttribute)],
    }


def _is_input(tree: nodes.Template, name: str) -> bool:
    """Return whether the template reads this variable before it sets it, so that a caller can set it."""
    return next(use.ctx for use in _in_order_of_evaluation(tree) if use.name == name) == "load"


def _in_order_of_evaluation(node: nodes.Node) -> Iterator[nodes.Name]:
    if isinstance(node, nodes.Name):
        yield node
    children = list(node.iter_child_nodes())
    if isinstance(node, nodes.Assign):
        children.reverse()
    elif isinstance(node, nodes.Template):  # a macro runs after the statements that precede its call
        children.sort(key=lambda child: isinstance(child, nodes.Macro))
    for child in children:
        if not (isinstance(child, nodes.Name) and child.ctx == "param"):
            yield from _in_order_of_evaluation(child)


def _values(tree: nodes.Template, name: str) -> Iterator[Any]:
    """Yield the constants that the variable, or a copy of it, is compared with or set to."""
    assignments = [
        (a.target.name, a.node) for a in tree.find_all(nodes.Assign) if isinstance(a.target, nodes.Name)
    ]
    names = {name} | {target for target, value in assignments if _subject(value) == name}
    for target, value in assignments:
        if target in names:
            yield from _constants(value)
    for node in tree.find_all((nodes.Compare, nodes.Filter)):
        if isinstance(node, nodes.Compare) and _subject(node.expr) in names:
            yield from (value for operand in node.ops for value in _constants(operand.expr))
        elif isinstance(node, nodes.Filter) and node.name in ("default", "d") and _subject(node) in names:
            yield from (value for argument in node.args[:1] for value in _constants(argument))


def _subject(node: nodes.Node | None) -> str | None:
    """Return the variable that an expression is about: "x" for `x`, `x | lower` and `x if … else …`."""
    if isinstance(node, nodes.Filter):
        return _subject(node.node)
    if isinstance(node, nodes.CondExpr):
        return _subject(node.expr1) or _subject(node.expr2)
    return node.name if isinstance(node, nodes.Name) else None


def _constants(node: nodes.Node | None) -> list[Any]:
    if isinstance(node, nodes.List | nodes.Tuple):
        return [value for item in node.items for value in _constants(item)]
    if isinstance(node, nodes.CondExpr):
        return _constants(node.expr1) + _constants(node.expr2)
    return [node.value] if isinstance(node, nodes.Const) and node.value is not None else []
