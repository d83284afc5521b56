"""A visitor who types as the browser does: over the live route if the app has one, else through Streamlit."""

import asyncio
import json
import time

from websockets.asyncio.client import ClientConnection

from benchmarks.visitor import PATIENCE_SECONDS, Visitor

#: As in typing.js, Streamlit gets the text this often even without a pause. After a slow answer it is rarer.
LONGEST_WAIT_SECONDS = {"quick": 30, "slow": 120}
SLOW_ANSWER_SECONDS = 0.03


class Typist:
    """The keyboard of one tab. Each action returns when `payload` has the view of the new text."""

    def __init__(self, tab: Visitor) -> None:
        self._tab = tab
        self._socket: ClientConnection | None = None
        self._unsent: str | None = None
        self._catching_up: asyncio.Task[None] | None = None
        self._sent_at = 0.0
        self.payload = ""

    async def paste(self, text: str) -> None:
        """Replace the text, and wait for the whole page. Call this before the first key."""
        self._unsent = text
        await self.pause()
        if self._socket is None and (route := self._tab.view().get("live")):
            self._socket = await self._tab.connect(route["address"])

    async def key(self, text: str) -> None:
        """Add to the end of the text. `text` is the whole new text."""
        self._unsent, asked_at = text, time.monotonic()
        if answer := await self._preview(text):
            self.payload = answer
            speed = "slow" if time.monotonic() - asked_at > SLOW_ANSWER_SECONDS else "quick"
            if asked_at - self._sent_at > LONGEST_WAIT_SECONDS[speed]:
                await self._finish_run()
                self._catching_up = asyncio.create_task(self._tab.type(text))  # typing goes on meanwhile
                self._sent_at = time.monotonic()
        else:
            await self.pause()

    async def pause(self) -> None:
        """Let the whole page catch up."""
        await self._finish_run()
        if self._unsent is not None:
            await self._tab.type(self._unsent)
            self.payload = self._tab.view().get("json", "")
        self._unsent, self._sent_at = None, time.monotonic()

    async def leave(self) -> None:
        await self._finish_run()
        if self._socket:
            await self._socket.close()
        await self._tab.leave()

    def sees(self, text: str) -> bool:
        """Return whether the tokens on screen reach the end of this text."""
        parts = json.loads(self.payload)["parts"] if self.payload else []
        ends = [token.get("end") or 0 for part in parts for token in part["tokens"]]
        return bool(parts) and max(ends, default=0) >= len(text.rstrip())

    async def _preview(self, text: str) -> str:
        if self._socket is None:
            return ""
        await self._socket.send(json.dumps({"text": self._tab.edit(text)}))
        async with asyncio.timeout(PATIENCE_SECONDS):
            return await self._socket.recv(decode=True)

    async def _finish_run(self) -> None:
        if self._catching_up:
            await self._catching_up
