"""Take the pictures in docs/images/ from the real app: `python -m scripts.take_screenshots [NAME…]`.

The name `tour` is the README's animated recording. The other names are screenshots. To review them in other
conditions, use `--theme dark`, `--size 640x720` and `--out FOLDER`.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import sync_playwright

import tokviz
from scripts import tour
from tests.browser.harness import App, launch, serve
from tests.support import ROOT

TEXT = "Héllo, 東京 🤗 مرحبا"


def click(app: App, name: str, role: str = "tab") -> App:
    app.main.get_by_role(role, name=name).first.click()
    return app.settle()


def why_they_differ(app: App) -> App:
    edited = tokviz.load("wordpiece").edit("normalizer.strip_accents", False).to_json().encode()
    app.open("compare").upload(edited, "b", name="port.json").section("Why they differ")
    return app.type("A café by the harbour")


SCREENS: dict[str, Callable[[App], object]] = {
    "pipeline": lambda app: click(app.open().type(f"Unbelievable tokenizers! {TEXT}"), "BertNormalizer"),
    "loading": lambda app: app.open().source_form("Hub"),
    "explain": lambda app: click(app.open().pick("byte-bpe").type("unbelievable"), "Explain"),
    "what-if": lambda app: click(app.open(), "What if"),
    "compare": lambda app: app.open("compare").hub("bert-base-uncased").hub("gpt2", "b").type(TEXT),
    "why-they-differ": why_they_differ,
    "two-vocabularies": lambda app: app.open("compare").section("Vocabularies"),
    "corpus": lambda app: app.open("compare").section("Corpus"),
    "parity": lambda app: app.open("compare").pick("model-folder").section("Parity"),
    "chat": lambda app: app.open("chat"),
    "mismatch": lambda app: app.open("mismatch"),
    "golden-files": lambda app: app.open("mismatch").section("Golden files"),
    "check": lambda app: app.open("check").pick("bpe-broken"),
    "vocabulary": lambda app: app.open("vocabulary").pick("byte-bpe"),
    "learn": lambda app: click(app.open("learn"), "Train BPE"),
    "sharing": lambda app: app.open().page.get_by_role("button", name="Share").first.click(),
}


def take_screenshot(app: App, name: str, path: Path) -> None:
    SCREENS[name](app)
    app.settle().page.mouse.move(0, 0)
    app.page.wait_for_timeout(1000)  # charts are drawn after the page
    path.write_bytes(tour.still_screenshot(app))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*SCREENS, "tour"])
    parser.add_argument("--theme", default="light")
    parser.add_argument("--size", default="1280x720", help="the window of a screenshot")
    parser.add_argument("--out", type=Path, default=ROOT / "docs" / "images")
    options = parser.parse_args()
    size = tuple(map(int, options.size.split("x")))
    options.out.mkdir(parents=True, exist_ok=True)
    with serve() as url, sync_playwright() as playwright:
        browser = launch(playwright)
        for name in options.names:
            app = App(browser, url, theme=options.theme, size=tour.SIZE if name == "tour" else size)
            if name == "tour":
                tour.record(app, options.out / "tour.gif")
            else:
                take_screenshot(app, name, options.out / f"{name}.png")
            app.close()


if __name__ == "__main__":
    main()
