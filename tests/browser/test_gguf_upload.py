"""An upload sends only the header of a GGUF file."""

import pytest
from playwright.sync_api import expect

from tests.support import ROOT

HEADER = (ROOT / "sample_configs" / "gguf.gguf").read_bytes()


def model_file(path, start):
    """Write a sparse file of 40 GB, which is 400 times the limit for uploads."""
    with path.open("wb") as file:
        file.write(start)
        file.truncate(40 * 10**9)
    return path


def upload_form(app):
    form = app.open().source_form("Upload")
    expect(form.locator("[data-watches-uploads]")).to_be_attached()
    return form


def choose(app, form, path):
    form.locator("input[type=file]").set_input_files(path)


def drop(app, form, path):
    box = form.get_by_role("button").first.bounding_box()
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    session = app.page.context.new_cdp_session(app.page)
    for type in ("dragEnter", "dragOver", "drop"):
        session.send(
            "Input.dispatchDragEvent", {"type": type, "x": box["x"] + 5, "y": box["y"] + 5, "data": data}
        )


@pytest.mark.parametrize("give", [choose, drop])
def test_a_huge_model_opens(app, give, tmp_path):
    form = upload_form(app)
    give(app, form, model_file(tmp_path / "huge.gguf", HEADER))
    expect(app.picker()).to_contain_text("5,005 tokens")
    assert app.chosen() == "huge.gguf"


def test_a_huge_damaged_model_gets_the_readers_message(app, tmp_path):
    form = upload_form(app)
    choose(app, form, model_file(tmp_path / "damaged.gguf", HEADER[:16] + b"\xff" * 8))
    expect(app.picker().get_by_role("alert")).to_contain_text("keys, but the limit is 10,000")
