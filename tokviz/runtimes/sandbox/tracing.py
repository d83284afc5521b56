"""The environment that renders a template a second time, to find the origin of every character."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

from jinja2 import Template, pass_context
from jinja2.runtime import Context, Macro

from tokviz.runtimes.sandbox import traced
from tokviz.runtimes.sandbox.environment import ChatEnvironment
from tokviz.runtimes.sandbox.instrument import HOOK, instrumented
from tokviz.runtimes.sandbox.traced import COMPUTED, DATE, LITERAL, Run, runs_of

Keys = tuple[str | int, ...]

#: The state of a loop over numbers that has not taken a message yet.
_COUNTING = -2
_SPLITS = ("split", "rsplit", "splitlines", "partition", "rpartition")
_CASE_CHANGES = ("upper", "lower", "title", "capitalize", "casefold", "swapcase")


class TracingEnvironment(ChatEnvironment):
    """A `ChatEnvironment` in which inputs and literals are traced strings, and operations keep the trace."""

    intercepted_binops = frozenset(("+", "*", "**", "%"))
    concat = staticmethod(traced.joined)

    def __init__(self) -> None:
        super().__init__()
        #: The place of each input in the template's variables, such as `("messages", 1, "content")`.
        self.paths: list[Keys] = []
        self._containers: dict[int, int] = {}
        #: For each loop that is running, the index of the message that it has reached. Otherwise negative.
        self._loops: dict[int, int] = {}
        self.filters = {name: self._tracing(name, function) for name, function in self.filters.items()}
        # A filter that takes the context is never evaluated at compile time, which would lose the trace.
        hooks = ("literal", "printed", "concatenated", "entered", "assigned", "left")
        self.filters |= {HOOK + name: _with_context(getattr(self, f"_{name}")) for name in hooks}

    def compile_traced(self, source: str) -> Template:
        return self.from_string(instrumented(self, source))

    def trace_inputs(self, variables: dict[str, Any]) -> dict[str, Any]:
        """Start a new rendering, and return a traced copy of its variables."""
        self.paths, self._containers, self._loops = [], {}, {}
        return {name: self._traced_input(value, (name,)) for name, value in variables.items()}

    def format_now(self, format: str) -> str:
        text = super().format_now(format)
        return traced.traced(text, [Run(len(text), DATE)])

    def generated(self, text: str) -> str:
        return traced.traced(text, (run._replace(in_generation_block=True) for run in runs_of(text)))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        result = super().call_binop(context, operator, left, right)
        if not isinstance(result, str):
            return result
        if operator == "+" and len(result) == len(left) + len(right):
            return self._stamped(result, [*runs_of(left), *runs_of(right)])
        if operator == "+":
            return self._derived(result, [left, right])
        text = left if isinstance(left, str) else right
        return self._formatted(result, text, right if operator == "%" else ())

    def call(self, context: Context, function: Any, /, *args: Any, **kwargs: Any) -> Any:
        method = getattr(function, "__wrapped__", function)  # the sandbox wraps `str.format`
        owner = None if isinstance(function, Macro) else getattr(method, "__self__", None)
        if not isinstance(owner, str):
            return super().call(context, function, *args, **kwargs)
        args = tuple(list(value) if isinstance(value, Iterator) else value for value in args)
        result = super().call(context, function, *args, **kwargs)
        named = {name: value for name, value in kwargs.items() if not name.startswith("_")}
        return self._result_of(str(method.__name__), result, owner, args, named)

    def _tracing(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        first = int(hasattr(function, "jinja_pass_arg"))

        @functools.wraps(function)
        def filter(*args: Any, **kwargs: Any) -> Any:
            value, rest = args[first], args[first + 1 :]
            if name == "join" and isinstance(value, Iterator):
                value = list(value)
            result = function(*args[:first], value, *rest, **kwargs)
            if name == "join":
                return self._result_of(name, result, (*rest, kwargs.get("d", ""))[0], (value,), {})
            return self._result_of(name, result, value, rest, kwargs)

        return filter

    def _result_of(self, name: str, result: Any, value: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        """Trace the result of a filter or a string method that was applied to `value`."""
        if name in _SPLITS and isinstance(value, str) and isinstance(result, list | tuple):
            separator = (*args, kwargs.get("sep"))[0] if name in _SPLITS[:2] else None
            return type(result)(traced.pieces(result, value, len(separator or "")))
        if not isinstance(result, str) or (traced.is_traced(result) and name != "indent"):
            return result
        if name == "tojson" or not isinstance(value, str):
            return self._written(
                result, value, sort_keys=bool(kwargs.get("sort_keys")), json=name == "tojson"
            )
        if name == "replace" and len(args) >= 2 and all(isinstance(text, str) for text in args[:2]):
            return traced.replaced(result, value, *args)
        if name in ("format", "format_map", "join"):
            return self._formatted(result, value, [args, list(kwargs.values())])
        if name == "indent":
            return self._derived(result, list(traced.pieces(value.splitlines(), value)))
        at = len(value) - len(result) if name == "removeprefix" else value.find(result)
        if at < 0 or (name in _CASE_CHANGES and result != value):
            return traced.rewritten(result, value)
        return traced.traced(result, traced.runs_between(value, at, at + len(result)))

    def _formatted(self, result: str, pattern: str, values: Any) -> str:
        filler = next(iter(runs_of(pattern)), Run(0, COMPUTED))._replace(offset=-1)
        return traced.assembled(result, traced.leaves(values), filler)

    def _derived(self, result: str, values: Any) -> str:
        return traced.assembled(result, traced.leaves(values), Run(0, COMPUTED))

    def _written(self, result: str, value: Any, *, sort_keys: bool = False, json: bool = False) -> str:
        """Return `result`, the JSON or the `str` of `value`, with the origins of its characters.

        The brackets and commas of an input list or dict get that input as their origin.
        """
        own = runs_of(value)[0].source if isinstance(value, str) and value else COMPUTED
        filler = Run(0, self._containers.get(id(value), own))
        quoted = json or isinstance(value, dict | list | tuple)
        return traced.assembled(result, traced.leaves(value, sort_keys=sort_keys), filler, quoted=quoted)

    def _traced_input(self, value: Any, keys: Keys) -> Any:
        source = len(self.paths)
        self.paths.append(keys)
        if isinstance(value, str):
            return traced.traced(value, [Run(len(value), source, 0)])
        if type(value) in (int, float):
            number = traced.Integer(value) if isinstance(value, int) else traced.Float(value)
            number._source = source
            return number
        if isinstance(value, dict):
            value = {
                traced.traced(key, [Run(len(key), source)]): self._traced_input(item, (*keys, key))
                for key, item in value.items()
            }
        elif isinstance(value, list):
            value = [self._traced_input(item, (*keys, index)) for index, item in enumerate(value)]
        else:
            return value
        self._containers[id(value)] = source
        return value

    def _stamped(self, text: str, runs: Any, line: int = 0) -> str:
        """Return the text with the current turn and this template line in each run that has none yet."""
        turn = self._turn()
        return traced.traced(
            text,
            (run._replace(line=run.line or line, turn=turn if run.turn < 0 else run.turn) for run in runs),
        )

    def _turn(self) -> int:
        return next((turn for turn in reversed(self._loops.values()) if turn >= 0), -1)

    def _message_index(self, value: Any) -> int:
        """Return the index of the message that `value` is, or that the template rebuilt it from, or -1."""
        fields = (
            [value.get("role"), value.get("content")] if isinstance(value, dict) and "role" in value else []
        )
        sources = [run.source for field in fields if isinstance(field, str) for run in runs_of(field)]
        paths = (self.paths[source] for source in sources if source >= 0)
        return next((int(path[1]) for path in paths if path[0] == "messages"), -1)

    def _text_of(self, value: Any) -> str:
        return value if isinstance(value, str) else self._written(str(value), value)

    # The hooks that `instrument` inserts into the template.

    def _literal(self, text: str, lines: tuple[tuple[int, int], ...]) -> str:
        return traced.traced(text, (Run(length, LITERAL, line=line) for length, line in lines))

    def _printed(self, value: Any, line: int) -> str:
        text = self._text_of(value)
        return self._stamped(str.__str__(text), runs_of(text), line)

    def _concatenated(self, values: list[Any]) -> str:
        text = traced.joined(map(self._text_of, values))
        return self._stamped(text, runs_of(text))

    def _entered(self, values: list[Any], loop: int) -> None:
        counts = all(isinstance(value, int) for value in values)
        self._loops[loop] = _COUNTING if counts else max(map(self._message_index, values))

    def _assigned(self, value: Any) -> Any:
        """Note the current turn when a loop over indexes runs `{% set message = messages[index] %}`."""
        loop = next(reversed(self._loops), -1)
        if self._loops.get(loop) == _COUNTING and (index := self._message_index(value)) >= 0:
            self._loops[loop] = index
        return value

    def _left(self, loop: int) -> None:
        self._loops.pop(loop, None)


def _with_context(hook: Callable[..., Any]) -> Callable[..., Any]:
    return pass_context(lambda context, *args: hook(*args))
