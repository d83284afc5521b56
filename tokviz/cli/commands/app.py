"""The `tokviz [SOURCE…]` command, which starts the app."""

import contextlib
import errno
import json
import os
import socket
import threading
import time
import webbrowser

import click

from tokviz.cli import output
from tokviz.errors import TokvizError, quote
from tokviz.formats.sources.samples import app_folder
from tokviz.runtimes.load import read_document
from tokviz.ui.shell.streamlit_compat import run_streamlit

_ADDRESS = "127.0.0.1"
_DEFAULT_PORTS = range(8501, 8601)


@click.command("app")
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@click.option("--port", type=click.IntRange(1, 65535), help="Default: the first free port from 8501.")
@click.option("--no-browser", is_flag=True, help="Print the address, but do not open it.")
def command(sources: tuple[str, ...], port: int | None, no_browser: bool) -> None:
    """Open the app, with these sources in the picker and the first one selected."""
    port = _free_port(port)
    for source in sources:
        _check(source)
    os.environ["TOKVIZ_SOURCES"] = json.dumps(sources)
    threading.Thread(target=_announce, args=(port, not no_browser), daemon=True).start()

    settings = [f"--server.address={_ADDRESS}", f"--server.port={port}", "--server.headless=true"]
    with contextlib.suppress(click.Abort):
        run_streamlit(["run", str(app_folder() / "app.py"), *settings, "--logger.hideWelcomeMessage=true"])


def _check(source: str) -> None:
    """Raise an error if the app could not read `source`.

    An invalid tokenizer is accepted, because the app can show its problems.
    """
    if os.path.exists(source) and not (os.path.isfile(source) or os.path.isdir(source)):
        raise TokvizError(
            f"{quote(source)} can be read only once, and the app rereads it. Save it to a file."
        )
    with output.download_progress() as progress:
        read_document(source, progress=progress)


def _free_port(wanted: int | None) -> int:
    for port in [wanted] if wanted else _DEFAULT_PORTS:
        try:
            with socket.create_server((_ADDRESS, port)):
                return port
        except OSError as error:
            problem = (
                "is in use" if error.errno == errno.EADDRINUSE else f"cannot be opened ({error.strerror})"
            )
    raise TokvizError(f"Port {port} {problem}. Choose another with --port.")


def _announce(port: int, open_browser: bool) -> None:
    """Wait until the server accepts connections, then print its address and open the browser."""
    while True:
        with contextlib.suppress(OSError), socket.create_connection((_ADDRESS, port), timeout=1):
            break
        time.sleep(0.05)
    url = f"http://{_ADDRESS}:{port}"
    click.echo(f"tokviz is running at {url} (Ctrl+C stops it)")
    if open_browser:
        webbrowser.open(url)
