"""A server on loopback for the load tests."""

import contextlib
import json
import os
import socket
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import psutil

from benchmarks.visitor import PATIENCE_SECONDS


@contextlib.contextmanager
def server(checkout: Path, log: Path, *sources: Path) -> Iterator[tuple[psutil.Process, int]]:
    """Start the app of a checkout with these tokenizers. Yield its process and its port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "streamlit", "run", "app.py", f"--server.port={port}"]
    command += ["--server.address=127.0.0.1", "--server.headless=true", "--runner.postScriptGC=false"]
    variables = os.environ | {
        "PYTHONPATH": str(checkout),
        "TOKVIZ_SOURCES": json.dumps(list(map(str, sources))),
    }
    with log.open("wb") as output:
        process = psutil.Popen(command, cwd=checkout, env=variables, stdout=output, stderr=output)
    try:
        _wait_for(port, log)
        yield process, port
    finally:
        for each in [*process.children(recursive=True), process]:
            with contextlib.suppress(psutil.NoSuchProcess):
                each.kill()
        process.wait()


def _wait_for(port: int, log: Path) -> None:
    for _ in range(10 * PATIENCE_SECONDS):
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
            return
        time.sleep(0.1)
    raise SystemExit(f"The app did not start:\n{log.read_text()}")
