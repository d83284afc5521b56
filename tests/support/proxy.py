"""A small reverse proxy on loopback, for HTTP and WebSockets."""

import contextlib
import socket
import socketserver
import threading
from urllib.parse import urlsplit


@contextlib.contextmanager
def proxy(url, *, removes="", refuses=None):
    """Yield the address of a proxy for `url`. It removes a prefix from paths, and can refuse some paths."""
    target = urlsplit(url)

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            head = b"".join(iter(lambda: self.rfile.readline() or b"\r\n", b"\r\n")).decode("latin-1")
            if not head or (refuses and refuses in head.splitlines()[0]):
                self.wfile.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
                return
            # One request for each connection, so that only the first line needs a change.
            head = head.replace(f" {removes}", " ", 1).replace("Connection: keep-alive", "Connection: close")
            with socket.create_connection((target.hostname, target.port)) as server:
                server.sendall(f"{head}\r\n".encode("latin-1"))
                threading.Thread(target=_copy, args=(self.rfile.read1, server), daemon=True).start()
                _copy(server.recv, self.connection)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler, bind_and_activate=False) as listener:
        listener.daemon_threads, listener.request_queue_size = True, 128
        listener.server_bind()
        listener.server_activate()
        threading.Thread(target=listener.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{listener.server_address[1]}"
        listener.shutdown()


def _copy(read, destination):
    with contextlib.suppress(OSError, ValueError):
        while data := read(65536):
            destination.sendall(data)
        destination.shutdown(socket.SHUT_RDWR)
