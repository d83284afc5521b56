"""From a keystroke to painted tokens on the Pipeline page, with gpt2, in Chromium."""

import sys
import time
from statistics import median

import tokenizers
from playwright.sync_api import sync_playwright

from benchmarks.common import MEGABYTE, Sheet, english
from tests.browser.harness import App, launch, serve
from tests.support import ROOT, hub_file

# Resolves with the time from the next key to the end of the frame in which the tokens changed.
_WATCH = """token => {
    const root = token.getRootNode();
    window.painted = new Promise((resolve) => {
        let start;
        addEventListener("keydown", (event) => (start = event.timeStamp), { once: true, capture: true });
        const observer = new MutationObserver((changes) => {
            const added = changes.flatMap((change) => [...change.addedNodes]);
            if (!start || !added.some((node) => node.querySelector?.("[data-token-id]"))) return;
            observer.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
        });
        observer.observe(root, { childList: true, subtree: true });
    });
}"""


def seconds_to_paint(app: App, key: str) -> float:
    app.page.locator("[data-token-id]").first.evaluate(_WATCH)
    app.page.keyboard.press(key)
    seconds = float(app.page.evaluate("window.painted")) / 1000
    app.settle()
    return seconds


def paste(app: App, text: str) -> float:
    app.page.evaluate("text => navigator.clipboard.writeText(text)", text)
    app.editor.press("Control+a")
    app.page.keyboard.down("Control")
    seconds = seconds_to_paint(app, "v")
    app.page.keyboard.up("Control")
    return seconds


def keystroke(app: App, keys: int) -> float:
    app.editor.press("Control+Home")
    return median(seconds_to_paint(app, key) for key in ("tokenizers" * keys)[:keys])


def library_seconds(text: str) -> float:
    times = []
    for _ in range(3):
        library = tokenizers.Tokenizer.from_file(str(hub_file("gpt2")))
        start = time.perf_counter()
        library.encode(text)
        times.append(time.perf_counter() - start)
    return median(times)


def messages_while_looking(app: App, sent: list[object]) -> int:
    app.page.locator("[data-stage]").first.click()
    app.settle()
    before = len(sent)
    for token in app.page.locator("[data-token-id]").all()[:10]:
        token.hover()
    for _ in range(5):
        app.page.keyboard.press("ArrowDown")
    app.settle()
    return len(sent) - before


def main() -> int:
    sheet, sent = Sheet(), []
    with sync_playwright() as playwright:
        browser = launch(playwright)
        with serve(script=ROOT / "benchmarks" / "bare_page.py", env={"PYTHONPATH": str(ROOT)}) as url:
            bare = App(browser, url)
            bare.page.goto(url)
            bare.type(english(1000))
            floor = keystroke(bare, 40)
            bare.context.close()
        with serve(hub_file("gpt2")) as url:
            app = App(browser, url)
            app.page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
            app.open().type(english(1000))
            sheet.ratio("keystroke to paint, 1 kB / bare page", keystroke(app, 40), floor, 1.5)
            trips = messages_while_looking(app, sent)
            print(f"messages to the server in 10 hovers and 5 steps: {trips}  target 0")
            for label, size in (("100 kB", MEGABYTE // 10), ("1 MB", MEGABYTE)):
                base = library_seconds(english(size))
                sheet.ratio(f"paste to paint, {label} / bare encode", paste(app, english(size)), base, 5)
                sheet.ratio(f"keystroke to paint, {label} / bare encode", keystroke(app, 5), base, 5)
    return sheet.missed or trips > 0


if __name__ == "__main__":
    sys.exit(main())
