"""The WebSocket route that answers edits with a view's payload.

A message is a JSON object with one edit for each editor's name. The answer is the payload, or an empty text
if the browser must ask the page. Answers come in the order of the messages.
"""

import asyncio
import contextlib
import json
import time
from typing import Any

from starlette import status
from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from tokviz import limits
from tokviz.ui.live.channel import CHANNELS, FOLDER
from tokviz.ui.live.threads import EDIT_THREADS, SLOW_SECONDS

_SLOW_CHARS = 10_000


class _RefusedError(Exception):
    """A reason to close the socket, with its WebSocket status code."""

    def __init__(self, code: int, reason: str) -> None:
        self.code, self.reason = code, reason


async def _connect(socket: WebSocket) -> None:
    if not _admit(socket):
        await socket.close(status.WS_1008_POLICY_VIOLATION)
        return
    await socket.accept()
    with contextlib.suppress(WebSocketDisconnect):
        try:
            await _serve(socket)
        except _RefusedError as refusal:
            await socket.close(refusal.code, refusal.reason)


def _admit(socket: WebSocket) -> bool:
    """Return whether the socket comes from its session's own page. It then replaces an earlier socket."""
    channel = CHANNELS.get(socket.path_params["secret"])
    if channel is None or channel.origin is None or socket.headers.get("origin") != channel.origin:
        return False
    channel.socket = socket
    return True


async def _serve(socket: WebSocket) -> None:
    was_slow = False
    while (message := await socket.receive())["type"] == "websocket.receive":
        was_slow = await _reply(socket, message.get("text") or "", was_slow)


async def _reply(socket: WebSocket, message: str, was_slow: bool) -> bool:
    """Answer one message, and return whether the answer took long to compute."""
    # The channel is looked up each time, so that an open socket does not keep its session in memory.
    channel = CHANNELS.get(socket.path_params["secret"])
    if channel is None or channel.socket is not socket:
        raise _RefusedError(status.WS_1008_POLICY_VIOLATION, "The session has ended, or has a newer socket.")
    edits = _read_edits(message)

    def answer() -> tuple[str | None, float]:
        start = time.monotonic()
        return channel.answer(edits), time.monotonic() - start

    async with channel.turn:
        next_turn = time.monotonic() + 1 / limits.MAX_LIVE_MESSAGES_PER_SECOND
        work = EDIT_THREADS.submit(answer, is_slow=was_slow or len(message) > _SLOW_CHARS)
        payload, seconds = await asyncio.wrap_future(work)
        await socket.send_text(payload or "")
        await asyncio.sleep(next_turn - time.monotonic())
    return seconds > SLOW_SECONDS


def _read_edits(message: str) -> dict[str, Any]:
    if len(message) > limits.MAX_LIVE_MESSAGE_CHARS:
        reason = f"A message can have at most {limits.MAX_LIVE_MESSAGE_CHARS:,} characters."
        raise _RefusedError(status.WS_1009_MESSAGE_TOO_BIG, reason)
    # Pydantic's parser would refuse half of a surrogate pair, which an edit can contain.
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(edits := json.loads(message), dict) and all(map(_is_edit, edits.values())):
            return edits
    raise _RefusedError(status.WS_1007_INVALID_FRAME_PAYLOAD_DATA, "The message is not an object of edits.")


def _is_edit(edit: object) -> bool:
    match edit:
        case {"seq": int(), "head": int(head), "tail": int(tail), "middle": str()}:
            return head >= 0 and tail >= 0
    return False


# The prefix accepts any `server.baseUrlPath`.
ROUTES = [WebSocketRoute(f"/{{prefix:path}}{FOLDER}/{{secret}}", _connect)]
