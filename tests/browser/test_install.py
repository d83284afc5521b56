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
from tokviz.cli import COMMANDS
from tokviz.ui.shell.navigation import PAGES

UV = [sys.executable, "-m", "uv", "--quiet"]
CLEAN = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "NO_COLOR")}

CHAT = '[{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello."}]'
GOLDEN = '[{"text": "push mov", "ids": [2, 75, 72, 3]}]'
#: The arguments of each command, its exit status, and a part of its output. The runs start every kind of
#: child process, and read every runtime's data files.
RUNS = {
    "encode": ("tekken hello", 0, "<s>"),
    "decode": ("wordpiece-opcodes 75 72 --trace", 0, "push mov"),
    "trace": ("spm-model Hello --html -", 0, "<script"),
    "chat": ("gguf chat.json --other-template plain", 1, "<|im_start|>"),
    "diagnose": ("wordpiece Hello", 0, "confirmed by tokenizers"),
    "check": ("bpe-broken --fix repaired.json", 1, "byte-token-case"),
    "diff": ("byte-bpe tiktoken-ranks Hello", 1, "Counterexample"),
    "parity": ("model-folder", 1, "add-prefix-space"),
    "verify": ("wordpiece-opcodes golden.json", 0, "1 of 1 id list matches."),
    "golden": ("unigram", 0, "tokviz-golden"),
    "vocab": ("byte-bpe --search the", 0, "Ġthe"),
    "add-tokens": ("byte-bpe gizmo --out new.json", 0, "5000"),
    "stats": ("wordpiece byte-bpe", 0, "Korean"),
}
#: Both ways install the same files, which a test checks. So the longer tests use only one.
only_the_wheel = pytest.mark.parametrize("tokviz", ["wheel"], indirect=True)


def call(*command, cwd, status=0, **variables):
    done = subprocess.run(command, cwd=cwd, env={**CLEAN, **variables}, capture_output=True, encoding="utf-8")
    assert done.returncode == status, done.stderr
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


@only_the_wheel
@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_runs(tokviz, tmp_path, command):
    (tmp_path / "chat.json").write_text(CHAT)
    (tmp_path / "golden.json").write_text(GOLDEN)
    arguments, status, expected = RUNS[command]
    # With an empty cache, the installed transformers has to answer.
    cache = {"TOKVIZ_CACHE_DIR": str(tmp_path / "cache")}
    assert expected in call(tokviz, command, *arguments.split(), cwd=tmp_path, status=status, **cache)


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


@only_the_wheel
def test_every_section_of_every_page_opens(tokviz, tmp_path, visit):
    with launched(tokviz, tmp_path, "model-folder") as url:
        app = visit(url).open()
        for page in reversed(PAGES):  # the app opens on the first page
            app.goto(page.name.title())
            for title in app.each_section():
                assert not app.main.locator(".tv-error").all_inner_texts(), (page.name, title)
        app.page.goto("about:blank")
