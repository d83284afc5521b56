"""The loop of the sandbox process. It answers each line of JSON, and stops a template at its limits."""

import contextlib
import functools
import json
import signal
import sys
import traceback
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NoReturn

from jinja2 import Template, TemplateSyntaxError
from jinja2.exceptions import SecurityError

from tokviz import limits
from tokviz.runtimes.sandbox import traced, variables
from tokviz.runtimes.sandbox.environment import ChatEnvironment, RaisedByTemplate
from tokviz.runtimes.sandbox.tracing import TracingEnvironment

PLAIN, TRACING = ChatEnvironment(), TracingEnvironment()


class OverLimit(BaseException):
    """The error for a template that exceeds a limit. It is no `Exception`, which Jinja might catch."""


_FAILURES = (Exception, OverLimit)
_compiled = functools.lru_cache(maxsize=32)(PLAIN.from_string)
_compiled_traced = functools.lru_cache(maxsize=32)(TRACING.compile_traced)


def describe(template: str, chars: int) -> dict[str, Any]:
    try:
        with _time_limit(limits.template_seconds(chars)):
            _compiled(template)
            return variables.describe(PLAIN, template)
    except _FAILURES as error:
        return {"error": _error_fields(error)}


def render(template: str, jobs: list[dict[str, Any]], now: float, trace: bool, chars: int) -> dict[str, Any]:
    """Render the template once for each dict of variables in `jobs`, within shared time and output limits."""
    PLAIN.now = TRACING.now = datetime.fromtimestamp(now)
    results: list[dict[str, Any]] = []
    room = limits.max_template_output_chars(chars)
    try:
        with _time_limit(limits.template_seconds(chars)):
            for job in jobs:
                results.append(_plain(_compiled(template), job, room))
                room -= len(results[-1].get("text", ""))
    except _FAILURES as error:
        return {"error": _error_fields(error), "job": len(results)}
    for job, result in zip(jobs, results, strict=True):
        if trace and "text" in result:
            result |= _origins(template, job, result["text"], chars)
    return {"results": results}


def _plain(template: Template, job: dict[str, Any], room: int) -> dict[str, Any]:
    PLAIN.written, PLAIN.blocks, PLAIN.refused = 0, [], []
    parts = []
    try:
        for text in template.generate(job):
            parts.append(text)
            PLAIN.written += len(text)
            if PLAIN.written > room:
                raise OverLimit("output")
        if PLAIN.refused:
            raise SecurityError(f"access to the attribute {PLAIN.refused[0]!r} is unsafe")
    except MemoryError:
        raise
    except Exception as error:
        return {"error": _error_fields(error)}
    return {"text": "".join(parts), "blocks": PLAIN.blocks}


def _origins(template: str, job: dict[str, Any], text: str, chars: int) -> dict[str, Any]:
    """Render the template again with tracing, and return where each run of `text` came from.

    If tracing fails or changes the text, search the text for the inputs instead.
    """
    inputs = TRACING.trace_inputs(job)
    result = None
    with contextlib.suppress(*_FAILURES), _time_limit(limits.template_seconds(chars)):
        result = _compiled_traced(template).render(inputs)
    exact = result == text
    if result is None or not exact:
        contents = [message.get("content") for message in inputs["messages"]]
        stripped = [next(traced.pieces([c.strip()], c)) for c in contents if isinstance(c, str)]
        result = traced.assembled(text, traced.leaves(stripped), traced.Run(0, traced.COMPUTED))
    return {"runs": traced.runs_of(result), "paths": TRACING.paths, "exact": exact}


def _error_fields(error: BaseException) -> dict[str, Any]:
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if _is_template(frame)]
    kinds = {TemplateSyntaxError: "syntax", RaisedByTemplate: "raised", SecurityError: "unsafe"}
    kinds |= {MemoryError: "memory", OverLimit: str(error)[:10]}
    return {
        "kind": next((kind for cls, kind in kinds.items() if isinstance(error, cls)), "failed"),
        "message": str(error)[:1000] or type(error).__name__,
        "line": error.lineno if isinstance(error, TemplateSyntaxError) else _last_line(error, lines),
    }


def _is_template(frame: Any) -> bool:
    return bool(frame.f_code.co_filename == "<template>")


def _last_line(error: BaseException, lines: list[int]) -> int | None:
    """Return the template's line number at which an error was raised, or None.

    Jinja converts Python's line numbers only for an `Exception`, so this function does it for `OverLimit`.
    """
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__) if _is_template(frame)]
    template = frames[-1].f_globals.get("__jinja_template__") if frames else None
    return template.get_corresponding_lineno(lines[-1]) if template else next(reversed(lines), None)


@contextlib.contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """Raise `OverLimit` after this much CPU time. On Windows, only the parent's time limit applies."""
    if sys.platform == "win32":
        yield
        return
    signal.signal(signal.SIGPROF, _stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _stop(*_: object) -> NoReturn:
    raise OverLimit("time")


def main() -> None:
    # The alarm ends a call that never returns to Python, even if the parent process was killed.
    alarm = getattr(signal, "alarm", lambda seconds: 0)
    for line in sys.stdin.buffer:
        message = json.loads(line)
        alarm(int(message.pop("seconds")) + 10)
        reply = describe(**message) if message.pop("op") == "describe" else render(**message)
        print(json.dumps(reply), flush=True)
        alarm(0)
