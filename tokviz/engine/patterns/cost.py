"""What a pattern can cost, judged from its tree alone."""

import math

from tokviz.engine.patterns.sets import CharSet
from tokviz.engine.patterns.tree import Capture, Choice, Group, Node, Repeat, Series, children

_MAX_STEPS = 200


def size(node: Node) -> int:
    """How many nodes `regex` builds: it writes out the repeats that a match must have."""
    copies = node.least + 1 if isinstance(node, Repeat) else 1
    return 1 + copies * sum(map(size, children(node)))


def is_linear(root: Node, space: CharSet) -> bool:
    """Whether searching is sure to take a few steps a character, so that no clock has to watch it.

    This holds for the patterns of well-known tokenizers, and reading the clock would triple their time.
    """
    while isinstance(root, Capture):
        root = root.body
    options = root.items if isinstance(root, Choice) else (root,)
    steps = 0.0
    for number, option in enumerate(options):
        covered = _run_is_taken_anyway(option, options[number + 1 : number + 3], space)
        steps += _steps(covered or option, final=True)
    return steps <= _MAX_STEPS


def _steps(node: Node, *, final: bool) -> float:
    """A bound on the steps spent on text that the match does not keep. `final`: nothing later can fail."""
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
    steps = 0.0
    for item in reversed(items):
        own = _steps(item, final=final)
        steps = own + steps * (1 if final else own)
        final = final and _is_optional(item)
    return max(steps, 1)


def _run_is_taken_anyway(option: Node, following: tuple[Node, ...], space: CharSet) -> Node | None:
    r"""The option without a run that it may scan in vain, if a later option then consumes that run.

    `\s*[\r\n]+` alone is quadratic on spaces. Followed by `\s+(?!\S)|\s+`, it scans each run twice at most.
    """
    spaces = Repeat(space, 1, None)
    all_but_last = Series((spaces, Group("?!", ~space)))
    if option == all_but_last:
        return spaces
    items = option.items if isinstance(option, Series) else ()
    for place, item in enumerate(items[:-1]):
        if isinstance(item, Repeat) and isinstance(item.body, CharSet) and item == Repeat(item.body, 0, None):
            taker = (*items[:place], Repeat(item.body, 1, None))
            if (following[:1] == (all_but_last,) and taker == (spaces,)) or _starts(following, taker):
                rest = items[place + 1 :]
                if _is_one_run(rest):
                    return Series((*items[:place], *rest))
            return None
    return None


def _starts(following: tuple[Node, ...], taker: tuple[Node, ...]) -> bool:
    """Whether the next option is `taker` and then only optional parts."""
    if not following:
        return False
    items = following[0].items if isinstance(following[0], Series) else (following[0],)
    return items[: len(taker)] == taker and all(map(_is_optional, items[len(taker) :]))


def _is_one_run(items: tuple[Node, ...]) -> bool:
    first = items[0]
    run = first.body if isinstance(first, Repeat) and first.least == 1 else first
    return isinstance(run, CharSet) and all(map(_is_optional, items[1:]))


def _is_optional(node: Node) -> bool:
    return isinstance(node, Repeat) and node.least == 0
