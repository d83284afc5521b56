"""On a laptop's screen, nothing that matters is cut off or out of sight."""

import json

import pytest
from playwright.sync_api import expect

from tests.support import ROOT

SMALL = (1024, 768)


def hidden_width(locator):
    return locator.evaluate_all("all => Math.max(...all.map(box => box.scrollWidth - box.clientWidth))")


def test_long_names_are_told_apart_and_figures_are_whole(visit):
    app = visit(size=SMALL).open("compare")
    for side, sample, number in (("a", "wordpiece", 1000), ("b", "byte-bpe", 2000)):
        name = f"acme-research-multilingual-base-checkpoint-{number}-tokenizer-final.json"
        app.upload(ROOT / "sample_configs" / f"{sample}.json", side, name=name)
    assert "1000" in app.chosen("a")[:24] and "2000" in app.chosen("b")[:24]
    expect(app.main.locator(".lines .name")).to_contain_text(["1000", "2000"])
    assert hidden_width(app.main.locator(".line.head .name, .lines")) == 0
    assert hidden_width(app.section("Vocabularies").main.locator(".rows")) == 0
    figures = app.section("Corpus").main.locator(".corpus").first
    expect(figures.locator("thead th")).to_contain_text(["1000", "2000"])
    assert hidden_width(figures) == 0
    assert hidden_width(app.goto("Vocabulary").main.locator(".rows")) == 0


@pytest.mark.parametrize("size", [SMALL, (1280, 720)], ids=str)
def test_the_next_difference_is_always_in_sight(visit, size):
    app = (
        visit(size=size).open("compare").type("\n".join(f"Héllo {n} and the unbelievable" for n in range(6)))
    )
    for name in ["Next difference"] * 12 + ["Previous difference"] * 14:
        app.page.get_by_role("button", name=name).click()
        line = app.main.locator(".line[aria-current=true]")
        expect(line).to_be_in_viewport(ratio=0.98)
        head = app.main.locator(".lines .head").bounding_box()
        assert line.bounding_box()["y"] >= head["y"] + head["height"] - 2


def test_the_lessons_fit(visit):
    app = visit(size=SMALL).open("learn")
    for title, table in (
        ("Bytes and Ġ", ".ladder"),
        ("Special tokens", ".columns"),
        ("Word labels", ".columns"),
    ):
        assert hidden_width(app.section(title).main.locator(table)) == 0, title
    app.page.set_viewport_size({"width": 1280, "height": 720})
    for name in ("tokenizer.json", "Open in Vocabulary", "Play"):
        expect(app.section("Train BPE").main.get_by_role("button", name=name)).to_be_in_viewport(ratio=1)


def test_a_half_width_window_shows_the_pages_and_names_the_tokenizers(app):
    name = 'a"} <style>\\.json'
    app.open().upload(ROOT / "sample_configs" / "unigram.json", name=name)
    expect(app.main.get_by_role("link", name="Compare")).to_be_hidden()
    app.page.set_viewport_size({"width": 640, "height": 720})
    app.main.get_by_role("link", name="Compare").press("Enter")
    expect(app.page).to_have_title("Compare · tokviz")
    button = app.settle().page.get_by_test_id("stExpandSidebarButton")
    label = button.evaluate("button => getComputedStyle(button, '::after').content")
    assert json.loads(label) == f"{app.chosen()} · byte-bpe"


@pytest.mark.parametrize("page", ["chat", "vocabulary"])
def test_nothing_sticks_out_of_a_column_beside_the_sidebar(app, page):
    for width in (1024, 900):
        app.open(page).page.set_viewport_size({"width": width, "height": 720})
        assert hidden_width(app.settle().main.locator(".bar, .rows")) == 0, width
