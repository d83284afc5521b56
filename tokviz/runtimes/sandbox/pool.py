"""Keeps sandbox processes running, and gives each request a process of its own."""

import atexit
import contextlib
import json
import os
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tokviz import limits
from tokviz.errors import LimitError, TokvizError
from tokviz.runtimes.child import Child, ChildError, Outcome

_SCRIPT = Path(__file__).with_name("start.py")
_KEPT_IDLE = 2
#: Even a short conversation takes time and can get a long system prompt, so each counts as this much more.
_CHARS_A_JOB = 4_000


class TemplateError(TokvizError):
    """The error for a chat template that cannot render a conversation.

    `kind` is "raised" (the template's own `raise_exception`), "syntax", "failed" (any other error), "unsafe",
    "time", "memory" or "output". `reason` is the bare message, and `line` counts from 1 or is None.
    """

    def __init__(self, kind: str, message: str, line: int | None = None) -> None:
        self.kind, self.reason, self.line = kind, message, line
        reason = "".join(c if c.isprintable() else " " for c in message).rstrip(". ")
        super().__init__(_WORDING[kind].format(at=f" at line {line}" if line else "", reason=reason))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.kind, self.reason, self.line)


_WORDING = {
    "raised": "The chat template rejects this conversation{at}: {reason}. Change the messages to suit it.",
    "syntax": "The chat template has a syntax error{at}: {reason}. Correct the template.",
    "failed": "The chat template fails{at}: {reason}. Check that the messages have the fields that it reads.",
    "unsafe": "The sandbox refused the chat template{at}: {reason}. A template may not change its inputs or "
    "reach Python's internals. Do not run this template elsewhere until you have read it.",
    "time": "The chat template was stopped{at}, because it passed the time limit of a few seconds. "
    "Look for a loop that runs too long.",
    "memory": "The chat template was stopped{at}, because it needed more memory than the limit of "
    f"{limits.MAX_TEMPLATE_MEMORY_BYTES // 10**6} MB. Look for a string or a list that grows too large.",
    "output": "The chat template was stopped{at}, because its output passed the limit for messages of this "
    "size. Look for a loop or a repeated string that writes too much.",
}


class _Pool:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Forget all processes. A forked process must not share its parent's pipes."""
        self._idle: list[Child] = []
        self._running = threading.BoundedSemaphore(limits.MAX_SANDBOXES)

    def ask(self, message: Mapping[str, Any], seconds: float) -> dict[str, Any]:
        if not self._running.acquire(timeout=limits.CHILD_QUEUE_SECONDS):
            raise TokvizError(f"The limit of {limits.MAX_SANDBOXES} templates at once is reached. Try again.")
        try:
            # A used process may be full of what other templates compiled to, so a new one gets a second try.
            used = self._idle_child()
            if used and not _ran_out_of_memory(reply := self._exchange(used, message, seconds)):
                return reply
            new = Child(memory_bytes=limits.MAX_TEMPLATE_MEMORY_BYTES, script=_SCRIPT, queued=False)
            return self._exchange(new.__enter__(), message, seconds)
        finally:
            self._running.release()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().__exit__()

    def _idle_child(self) -> Child | None:
        with contextlib.suppress(IndexError):
            while not (child := self._idle.pop()).alive:
                child.__exit__()
            return child
        return None

    def _exchange(self, child: Child, message: Mapping[str, Any], seconds: float) -> dict[str, Any]:
        """Return the child's reply. Then keep the child for the next request, or end it."""
        with contextlib.ExitStack() as unless_kept:
            unless_kept.push(child)
            reply = child.ask(message, seconds=seconds)
            if len(self._idle) < _KEPT_IDLE and not _ran_out_of_memory(reply):
                unless_kept.pop_all()
                self._idle.append(child)
            return reply


def _ran_out_of_memory(reply: dict[str, Any]) -> bool:
    return "error" in reply and reply["error"]["kind"] == "memory"


_POOL = _Pool()
atexit.register(_POOL.close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_POOL.reset)


def ask(message: Mapping[str, Any]) -> dict[str, Any]:
    """Send a message to a sandbox process, and return the reply. `worker.py` describes the messages."""
    chars = len(json.dumps(message))
    if chars > limits.MAX_TEMPLATE_INPUT_CHARS:
        raise LimitError(
            f"The messages have {chars:,} characters as JSON, but the limit for a chat template is "
            f"{limits.MAX_TEMPLATE_INPUT_CHARS:,}. Shorten them."
        )
    size = chars + _CHARS_A_JOB * len(message.get("jobs", ()))
    try:
        return _POOL.ask({**message, "chars": size}, limits.template_wait_seconds(size))
    except ChildError as error:
        kind = {Outcome.TIMED_OUT: "time", Outcome.OUT_OF_MEMORY: "memory"}.get(error.outcome, "failed")
        raise TemplateError(kind, str(error)) from None
