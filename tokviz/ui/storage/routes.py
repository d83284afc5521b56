"""The HTTP routes over which a browser fetches its snapshot and sends it back.

They are separate from Streamlit's connection, so saving needs no rerun and also works during a long run.
Each address contains a secret that only one browser tab is given.
"""

import contextlib
import secrets
import threading
import weakref

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from tokviz import limits
from tokviz.ui.session.workspace import Workspace
from tokviz.ui.storage.snapshot import Writer

#: The name of the one part that is not a file. A file's name is its digest.
SNAPSHOT = "snapshot"

_FOLDER = "_tokviz/saved"
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


class Transfer:
    """The server's side of saving one browser tab's work. Its address works only during that session."""

    def __init__(self) -> None:
        secret = secrets.token_urlsafe(24)
        self.address = f"{_FOLDER}/{secret}"
        #: The workspace to save. It is None until the browser's saved work has been restored.
        self.space: Workspace | None = None
        #: The parts that the browser has sent for restoring, by name.
        self.received: dict[str, bytes] = {}
        self._writer, self._lock = Writer(), threading.Lock()
        _transfers[secret] = self

    def read(self, name: str) -> bytes | None:
        """Return a new snapshot if `name` is `SNAPSHOT`, or else that file of the latest snapshot."""
        if name != SNAPSHOT:
            return self._writer.files.get(name)
        # The page's thread can change the workspace meanwhile. The browser asks again when that run ends.
        with self._lock, contextlib.suppress(RuntimeError):
            return self._writer.write(self.space).encode() if self.space else None
        return None


_transfers: weakref.WeakValueDictionary[str, Transfer] = weakref.WeakValueDictionary()


async def _send(request: Request) -> Response:
    transfer = _transfers.get(request.path_params["secret"])
    data = await run_in_threadpool(transfer.read, request.path_params["name"]) if transfer else None
    status = 204 if data is None else 200
    return Response(data, status, _HEADERS, "application/octet-stream")


async def _receive(request: Request) -> Response:
    transfer = _transfers.get(request.path_params["secret"])
    if transfer is None or transfer.space is not None:
        return Response(status_code=404)
    room = limits.MAX_SAVED_FILE_BYTES + limits.MAX_SAVED_SNAPSHOT_BYTES
    data = bytearray()
    async for chunk in request.stream():
        data += chunk
        if len(data) + sum(map(len, transfer.received.values())) > room:
            return Response(status_code=413)
    transfer.received[request.path_params["name"]] = bytes(data)
    return Response(status_code=204)


# The prefix accepts any `server.baseUrlPath`.
_PATH = f"/{{prefix:path}}{_FOLDER}/{{secret}}/{{name}}"
ROUTES = [Route(_PATH, _send, methods=["GET"]), Route(_PATH, _receive, methods=["PUT"])]
