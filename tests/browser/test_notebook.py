"""Several results on one page of a real JupyterLab, as they are run and after a reload."""

import contextlib
import json
import os
import secrets
import subprocess
import sys

import pytest
import tokenizers
from playwright.sync_api import expect

from tests.browser.contrast import assert_readable
from tests.browser.harness import App, free_port, wait_for_port
from tests.support import ROOT

TEXT = "Héllo </script> $a$ 東京 🤗 مرحبا $b$ lowest"
CELLS = [
    f"import tokviz\na, b, text = tokviz.load('wordpiece'), tokviz.load('byte-bpe'), {TEXT!r}\na.trace(text)",
    "b.trace(text)",
    "display(b.explain('Ġreplaying'), tokviz.load('unigram').explain('▁nowhere'))",
    "tokviz.compare(a, b, text)",
]
SETTINGS = {
    "apputils-extension/themes": {"adaptive-theme": True},
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}


def library_ids(sample):
    return tokenizers.Tokenizer.from_file(str(ROOT / "sample_configs" / f"{sample}.json")).encode(TEXT).ids


def write_files(folder):
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    cells = [{**cell, "source": source} for source in CELLS]
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": metadata, "cells": cells}
    (folder / "views.ipynb").write_text(json.dumps(notebook))
    for name, values in SETTINGS.items():
        file = folder / "settings" / "@jupyterlab" / f"{name}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values))


@contextlib.contextmanager
def jupyter_lab(folder):
    """Start JupyterLab, and yield its address and token. It writes only in `folder`."""
    write_files(folder)
    port, token = free_port(), secrets.token_hex()
    homes = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTERLAB_WORKSPACES_DIR", "IPYTHONDIR")
    variables = {name: str(folder / name.lower()) for name in homes}
    variables |= {"JUPYTERLAB_SETTINGS_DIR": str(folder / "settings"), "JUPYTER_TOKEN": token}
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--ip=127.0.0.1", f"--port={port}"]
    command += ["--allow-root", "--LabApp.extension_manager=readonly", "--log-level=ERROR"]
    with subprocess.Popen(
        command, cwd=folder, env={**os.environ, **variables, "PYTHONPATH": str(ROOT)}
    ) as lab:
        try:
            wait_for_port(port, lab)
            yield f"http://127.0.0.1:{port}", token
        finally:
            lab.terminate()  # it ends its kernels


@pytest.fixture
def notebook(browser, tmp_path):
    with (
        jupyter_lab(tmp_path) as (url, token),
        contextlib.closing(App(browser, url, size=(1280, 3200))) as lab,
    ):
        lab.page.goto(f"{url}/doc/tree/views.ipynb?token={token}")
        expect(lab.page.get_by_text("(ipykernel) | Idle")).to_be_visible(timeout=120_000)
        lab.page.get_by_role("menuitem", name="Run", exact=True).click()
        lab.page.get_by_text("Run All Cells", exact=True).click()
        yield lab


def assert_each_view_works_alone(lab):
    views = lab.page.locator(".jp-OutputArea .tokviz")
    expect(views).to_have_count(5)
    first, second, merges, lattice, comparison = views.all()
    for view, sample in ((first, "wordpiece"), (second, "byte-bpe")):
        assert lab.token_ids(view.locator(".tokens")) == library_ids(sample)
    assert lab.token_ids(comparison.locator("[data-side=b]")) == library_ids("byte-bpe")
    expect(lattice.locator(".result .label")).to_have_text(["▁no", "where"])

    first.locator(".step[data-stage=normalizer]").click()
    untouched = second.locator(".step[aria-selected=true]").inner_text()
    lab.page.keyboard.press("ArrowDown")  # which JupyterLab would take for moving to the next cell
    expect(first.locator(".step[aria-selected=true]")).to_have_attribute("data-stage", "pre_tokenizer")
    assert second.locator(".step[aria-selected=true]").inner_text() == untouched

    second.locator(".tokens .token", has_text="low").hover()
    expect(second.locator(".step-panel .lit").first).to_be_visible()
    expect(first.locator(".lit")).to_have_count(0)
    second.locator(".tokens .token", has_text="low").click()
    expect(second.locator(".subject")).to_have_text("Ġlowest")

    merges.get_by_role("button", name="Forward").press("Enter")
    expect(merges.locator(".player .caption")).to_contain_text("Merge 2 of")
    expect(second.locator(".player .caption")).to_contain_text("Merge 1 of")
    lab.page.mouse.move(0, 0)
    for view in views.all():
        assert_readable(view)


def test_several_outputs_work_side_by_side_and_after_a_reload_in_the_dark_theme(notebook):
    assert_each_view_works_alone(notebook)
    with notebook.page.expect_response(lambda r: r.request.method == "PUT" and "/contents/" in r.url):
        notebook.page.keyboard.press("ControlOrMeta+s")
    notebook.page.emulate_media(color_scheme="dark")
    notebook.page.reload()
    expect(notebook.page.locator("body")).to_have_attribute("data-jp-theme-light", "false")
    assert_each_view_works_alone(notebook)
