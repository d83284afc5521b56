"""tokviz as users install it: outside the checkout, with only the dependencies that it declares."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import DATA, ROOT

UV = [sys.executable, "-m", "uv", "--quiet"]
CLEAN = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "NO_COLOR")}


def call(*command, cwd, **variables):
    done = subprocess.run(command, cwd=cwd, env={**CLEAN, **variables}, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """Copy the working tree into a new repository, so that uncommitted changes are tested too."""
    copy = tmp_path_factory.mktemp("repository")
    for name in call("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split(
        "\0"
    ):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for step in (["init"], ["add", "."], [*identity, "commit", "-m", "Test"]):
        call("git", *step, cwd=copy)
    return copy


@pytest.fixture(scope="module", params=["wheel", "git"])
def tokviz(request, repository, tmp_path_factory):
    """Install tokviz, and yield the path of its command."""
    home = tmp_path_factory.mktemp(request.param)
    target = f"git+{repository.as_uri()}"
    if request.param == "wheel":  # by way of the source distribution, so that is tested too
        call(sys.executable, "-m", "build", "--no-isolation", "--outdir", home, repository, cwd=home)
        [target] = home.glob("*.whl")
    call(*UV, "venv", "--python", sys.executable, "venv", cwd=home)
    call(*UV, "pip", "install", "--python", "venv", target, cwd=home)
    yield home / "venv/bin/tokviz"
    shutil.rmtree(home / "venv")


def test_the_commands_work(tokviz, tmp_path):
    encoded = call(tokviz, "encode", "wordpiece-opcodes", "push mov MOV", "--json", cwd=tmp_path)
    assert json.loads(encoded)["tokens"] == ["[CLS]", "push", "mov", "[UNK]", "[SEP]"]
    assert call(tokviz, "decode", "wordpiece-opcodes", encoded, cwd=tmp_path) == "push mov\n"
    traced = call(tokviz, "trace", "unigram", "Héllo", cwd=tmp_path, FORCE_COLOR="1", TERM="xterm-256color")
    assert "Metaspace" in traced and "\x1b[" in traced
    assert call(tokviz, "--version", cwd=tmp_path).startswith("tokviz 0.")


def test_every_file_of_the_product_is_installed_and_nothing_else(tokviz, repository):
    [package] = tokviz.parent.parent.glob("lib/*/site-packages/tokviz")

    def files(folder):
        return {
            path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"
        }

    # Only the type checker reads the type declarations.
    product = {path for path in files(repository / "tokviz") if not path.name.endswith(".d.ts")}
    expected = product | {Path("_app/app.py")}
    for folder in ("pages", "sample_configs", ".streamlit"):
        expected |= {Path("_app", folder, path) for path in files(repository / folder)}
    assert files(package) == expected


@contextlib.contextmanager
def launched(tokviz, folder, *sources):
    """Run the launcher with a stand-in browser, and yield the address that it opens."""
    opener, opened = folder / "browser", folder / "opened"
    opener.write_text('#!/bin/sh\nprintf %s "$1" > opening && mv opening opened\n')
    opener.chmod(0o755)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command, variables = [tokviz, *sources, "--port", str(port)], {**CLEAN, "BROWSER": str(opener)}
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, env=variables, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 180
        while not opened.exists():
            assert process.poll() is None and time.monotonic() < deadline, (folder / "log").read_text()
            time.sleep(0.1)
        assert opened.read_text() == f"http://127.0.0.1:{port}"
        yield opened.read_text()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
        assert "Traceback" not in (folder / "log").read_text()
    finally:
        process.kill()
        process.wait()


def test_the_launcher_opens_the_app_on_its_source(tokviz, tmp_path, visit):
    shutil.copy(DATA / "starter/wordpiece-opcodes.txt", tmp_path / "mine.json")
    (tmp_path / "app.py").write_text("raise SystemExit('the app.py of the current folder was run')")
    with launched(tokviz, tmp_path, "mine.json") as url:
        app = visit(url).open().type("push mov MOV")
        assert app.chosen() == "mine.json"
        expect(app.main.locator('[data-token-id="75"]').first).to_contain_text("push")
        app.page.goto("about:blank")
