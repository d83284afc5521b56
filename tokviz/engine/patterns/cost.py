"""Estimate the cost of a pattern from its tree, without running it."""

import math

from tokviz.engine.patterns.sets import CharSet, one_of
from tokviz.engine.patterns.tree import TEXT_END, Capture, Choice, Group, Node, Repeat, Series, children

_MAX_STEPS = 200


def size(node: Node) -> int:
    """Return the pattern's size after the `regex` package compiles it. `a{100}` counts as about 100 nodes."""
    copies = node.least + 1 if isinstance(node, Repeat) else 1
    return 1 + copies * sum(map(size, children(node)))


def is_linear(root: Node, space: CharSet) -> bool:
    """Return whether a search with this pattern surely takes linear time, and so needs no time limit.

    This is true for the patterns of well-known tokenizers. Reading the clock would triple their time.
    """
    while isinstance(root, Capture):
        root = root.body
    options = root.items if isinstance(root, Choice) else (root,)
    steps = 0.0
    for number, option in enumerate(options):
        covered = _without_consumed_run(option, options[number + 1 : number + 3], space)
        steps += _steps(covered or option, final=True)
    return steps <= _MAX_STEPS


def _steps(node: Node, *, final: bool) -> float:
    """Return an upper bound on the steps that `node` spends on text that is not part of the match.

    `final` means that nothing after `node` can fail.
    """
    match node:
        case CharSet():
            return 1
        case Capture(body=body) | Group("?>", Repeat(CharSet()) as body):
            return _steps(body, final=final)
        case Choice(items):
            return sum(_steps(item, final=final) for item in items)
        case Series(items):
            return _series_steps(items, final=final)
        case Group(kind="?=" | "?!", body=body) | Group(kind="?<=" | "?<!", body=CharSet() as body):
            return _steps(body, final=False)
        case Repeat(CharSet(), least, most, lazy=False):
            return least + 1 if final else math.inf if most is None else most + 1
        case Repeat(body, 0, 1, lazy=False):
            return 1 + _steps(body, final=final)
    return math.inf


def _series_steps(items: tuple[Node, ...], *, final: bool) -> float:
    """Return the upper bound that `_steps` describes, for items that must match one after another."""
    steps = 0.0
    for item in reversed(items):
        own = _steps(item, final=final)
        steps = own + steps * (1 if final else own)
        final = final and _is_optional(item)
    return max(steps, 1)


def _without_consumed_run(option: Node, following: tuple[Node, ...], space: CharSet) -> Node | None:
    r"""Return a regex alternative without its `x*` part, if a later alternative matches that run, or None.

    `\s*[\r\n]+` alone takes quadratic time on spaces. If `\s+(?!\S)|\s+` follows, each run of spaces is
    scanned at most twice, so the `\s*` can be left out of the estimate.
    """
    spaces = Repeat(space, 1, None)
    all_but_last = Series((spaces, Group("?!", ~space)))
    if option == all_but_last:
        return spaces
    if option == Series((Group("?>", spaces), TEXT_END)):  # tiktoken's `\s++$`
        to_newline = Series((Repeat(space, 0, None), one_of("\r\n")))
        return spaces if following[:1] == (all_but_last,) or following == (to_newline, all_but_last) else None
    items = option.items if isinstance(option, Series) else ()
    for place, item in enumerate(items[:-1]):
        if isinstance(item, Repeat) and isinstance(item.body, CharSet) and item == Repeat(item.body, 0, None):
            consumer = (*items[:place], Repeat(item.body, 1, None))
            if (following[:1] == (all_but_last,) and consumer == (spaces,)) or _next_option_is(
                following, consumer
            ):
                rest = items[place + 1 :]
                if _is_one_run(rest):
                    return Series((*items[:place], *rest))
            return None
    return None


def _next_option_is(following: tuple[Node, ...], consumer: tuple[Node, ...]) -> bool:
    """Return whether the next regex alternative is `consumer`, followed only by optional parts."""
    if not following:
        return False
    items = following[0].items if isinstance(following[0], Series) else (following[0],)
    return items[: len(consumer)] == consumer and all(map(_is_optional, items[len(consumer) :]))


def _is_one_run(items: tuple[Node, ...]) -> bool:
    """Return whether `items` are one class (`x` or `x+`) followed only by optional parts."""
    first = items[0]
    run = first.body if isinstance(first, Repeat) and first.least == 1 else first
    return isinstance(run, CharSet) and all(map(_is_optional, items[1:]))


def _is_optional(node: Node) -> bool:
    node = node.body if isinstance(node, Group) and node.kind == "?>" else node
    return isinstance(node, Repeat) and node.least == 0
