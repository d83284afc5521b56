"""A visitor without a browser: Streamlit's WebSocket messages and upload route, as its page uses them."""

import asyncio
import contextlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.asyncio.client import ClientConnection, connect

PATIENCE_SECONDS = 120
_JOB_POLL_SECONDS = 0.5


@dataclass(frozen=True)
class Element:
    """Something on the page. `kind` is Streamlit's name for it, such as "popover" or "html"."""

    kind: str
    proto: Any
    fragment: str


class Visitor:
    """One browser tab. Each action returns when the server has drawn its answer into `elements`.

    `inspect` is shown every message that arrives, as bytes and parsed.
    """

    def __init__(self, port: int, inspect: Callable[[bytes, ForwardMsg], None]) -> None:
        self.origin = f"http://127.0.0.1:{port}"
        self._inspect = inspect
        self._session = self._page = self._page_hash = self._text = ""
        self._editor: dict[str, Any] = {}
        self._seq = 0
        self.elements: list[Element] = []

    async def arrive(self) -> None:
        self._socket = await self.connect(f"{self.origin}/_stcore/stream")
        await self.open("")
        with contextlib.suppress(LookupError):  # an older release saves no work
            keeper = self._find("bidi_component", "keeper").proto
            answer = {"sent": json.loads(keeper.json)["address"]}
            await self._run(WidgetState(id=keeper.id, json_value=json.dumps(answer)))

    async def connect(self, address: str) -> ClientConnection:
        return await connect(
            address.replace("http", "ws", 1),
            additional_headers={"Origin": self.origin},
            proxy=None,
            max_size=None,
            ping_interval=None,
            open_timeout=PATIENCE_SECONDS,
        )

    async def leave(self) -> None:
        await self._socket.close()

    async def open(self, page: str) -> None:
        self._page = page
        await self._run()

    async def section(self, title: str) -> None:
        await self._run(WidgetState(id=self._find("tab_container", "sections-").proto.id, string_value=title))

    async def wait_for_jobs(self) -> None:
        """Ask again, as the widget of a job does, until the page shows no job."""
        while jobs := [e for e in self.elements if e.kind == "html" and 'class="tv-job"' in e.proto.body]:
            await asyncio.sleep(_JOB_POLL_SECONDS)
            await self._run(source=jobs[0])

    async def type(self, text: str) -> None:
        """Send `text` through Streamlit as the editor's text."""
        editor = self._find("bidi_component", "editor-text")
        self._editor = json.loads(editor.proto.json)
        self._text = self._text if self._editor["text"] is None else self._editor["text"]
        self._seq += 1
        state = WidgetState(id=editor.proto.id, json_value=json.dumps({"edit": self.edit(text)}))
        await self._run(state, editor)
        self._text = text

    def edit(self, text: str) -> dict[str, Any]:
        """Return the edit that gives `text`. As in editor.js, it leaves out what the server has."""
        kept = self._text if text.startswith(self._text) else ""
        edit = {"session": self._editor["session"], "revision": self._editor["revision"], "seq": self._seq}
        return edit | {"head": len(kept.encode("utf-16-le")) // 2, "tail": 0, "middle": text[len(kept) :]}

    async def upload(self, name: str, data: bytes) -> None:
        """Open the sidebar's Upload form and send a tokenizer."""
        await self._run(WidgetState(id=self._find("popover", "Upload-a").proto.id, bool_value=True))
        state = WidgetState(id=self._find("file_uploader", "upload-a").proto.id)
        request = BackMsg()
        request.file_urls_request.session_id = self._session
        request.file_urls_request.file_names.append(name)
        await self._socket.send(request.SerializeToString())
        while not (reply := await self._receive()).HasField("file_urls_response"):
            pass
        urls = reply.file_urls_response.file_urls[0]
        await asyncio.to_thread(self._put, urls.upload_url, name, data)
        files = state.file_uploader_state_value.uploaded_file_info
        files.add(name=name, size=len(data), file_id=urls.file_id, file_urls=urls)
        await self._run(state)

    def _put(self, path: str, name: str, data: bytes) -> None:
        origin = self.origin
        with requests.Session() as http:
            http.trust_env = False  # a proxy has no business with loopback
            token = http.get(f"{origin}/_stcore/health", timeout=PATIENCE_SECONDS).cookies["_streamlit_xsrf"]
            headers = {"Origin": origin, "X-Xsrftoken": token or ""}
            reply = http.put(
                origin + path, files={"file": (name, data)}, headers=headers, timeout=PATIENCE_SECONDS
            )
            reply.raise_for_status()

    def errors(self) -> list[str]:
        """Return the error messages on the page."""
        bodies = (element.proto.body for element in self.elements if element.kind == "html")
        return [body for body in bodies if body.startswith('<div class="tv-message tv-error"')]

    def view(self) -> dict[str, Any]:
        """Return what bridge.py sent for the first view on the page, or nothing if there is no view."""
        components = (element.proto for element in self.elements if element.kind == "bidi_component")
        return next((json.loads(proto.json) for proto in components if "_view_" in proto.component_name), {})

    def _find(self, kind: str, key: str) -> Element:
        for element in self.elements:
            if element.kind == kind and key in element.proto.id:
                return element
        raise LookupError(f"the page /{self._page} has no {kind} with the key {key}")

    async def _run(self, changed: WidgetState | None = None, source: Element | None = None) -> None:
        """A widget inside a fragment reruns that fragment alone."""
        fragment = source.fragment if source else ""
        request = BackMsg()
        request.rerun_script.page_name = self._page
        request.rerun_script.context_info.url = f"{self.origin}/{self._page}"
        request.rerun_script.fragment_id = fragment
        request.rerun_script.page_script_hash = self._page_hash if fragment else ""
        request.rerun_script.widget_states.widgets.extend([changed] if changed else [])
        await self._socket.send(request.SerializeToString())
        self.elements = [element for element in self.elements if fragment and not element.fragment]
        while True:
            message = await self._receive()
            if message.HasField("script_finished"):
                if message.script_finished != ForwardMsg.FINISHED_EARLY_FOR_RERUN:
                    return
            elif message.new_session.HasField("initialize"):
                self._session = message.new_session.initialize.session_id
            elif message.HasField("navigation"):  # the whole page runs, perhaps because a fragment asked
                self._page_hash, self.elements = message.navigation.page_script_hash, []
            elif message.delta.WhichOneof("type") in ("new_element", "add_block"):
                part = getattr(message.delta, str(message.delta.WhichOneof("type")))
                if kind := part.WhichOneof("type"):
                    self.elements.append(Element(kind, getattr(part, kind), message.delta.fragment_id))

    async def _receive(self) -> ForwardMsg:
        async with asyncio.timeout(PATIENCE_SECONDS):
            data = await self._socket.recv(decode=False)
        message = ForwardMsg.FromString(data)
        self._inspect(data, message)
        return message
