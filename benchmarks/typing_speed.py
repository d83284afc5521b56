"""From a key to painted tokens, with gpt2 in Chromium, against the release before live typing."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, sync_playwright

from benchmarks.common import MEGABYTE, Sheet, english
from benchmarks.release import RELEASE, release_checkout
from tests.browser.harness import App, launch, serve
from tests.support import ROOT, hub_file

#: For each text: its size, the number of keys to time, and the target.
SIZES = {"1 kB": (1000, 30, 5), "100 kB": (MEGABYTE // 10, 15, 5), "1 MB": (MEGABYTE, 7, 8)}
PASTES = 5

# Resolves with the time from the next key to the end of the frame in which `node`'s tokens or value changed.
_WATCH = """node => {
    window.painted = new Promise((resolve) => {
        let start;
        addEventListener("keydown", (event) => (start = event.timeStamp), { once: true, capture: true });
        const end = () => requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
        if (node.matches("textarea")) return node.addEventListener("input", end, { once: true });
        const observer = new MutationObserver((changes) => {
            const added = changes.flatMap((change) => [...change.addedNodes]);
            if (!start || !added.some((node) => node.matches?.(".tokens, .comparison"))) return;
            observer.disconnect();
            end();
        });
        observer.observe(node.getRootNode(), { childList: true, subtree: true });
    });
}"""


def seconds_to_paint(app: App, key: str, watched: str = "[data-token-id]") -> float:
    app.page.locator(watched).first.evaluate(_WATCH)
    app.page.keyboard.press(key)
    return float(app.page.evaluate("window.painted")) / 1000


def paste(app: App, text: str) -> float:
    app.page.evaluate("text => navigator.clipboard.writeText(text)", text)
    app.editor.press("Control+a")
    app.page.keyboard.down("Control")
    seconds = seconds_to_paint(app, "v")
    app.page.keyboard.up("Control")
    app.settle().editor.press("Control+Home")
    app.settle()
    return seconds


def keys(app: App, count: int) -> float:
    """Return the median time of a key. The page catches up before each next key."""
    times = []
    for key in ("tokenizers" * count)[:count]:
        times.append(seconds_to_paint(app, key))
        app.settle()
    return median(times)


@contextlib.contextmanager
def visit(browser: Browser, checkout: Path) -> Iterator[App]:
    files = hub_file("gpt2"), hub_file("bert-base-uncased")
    with serve(*files, script=checkout / "app.py", env={"PYTHONPATH": str(checkout)}, cwd=checkout) as url:
        app = App(browser, url)
        yield app.open()
        app.context.close()


def measure(app: App) -> dict[str, float]:
    """Return the seconds that each case takes."""
    seconds = {}
    for label, (size, count, _) in SIZES.items():
        paste(app, english(size))
        seconds[f"a key in {label}"] = keys(app, count)
    app.goto("Compare").editor.press("Control+Home")
    seconds["a key in 1 MB on Compare"] = keys(app.settle(), 5)
    app.type("").goto("Pipeline")
    times, size = [], MEGABYTE // 10
    for number in range(1, PASTES + 1):
        app.type("Hello")
        times.append(paste(app, english()[number * size : (number + 1) * size]))
    return seconds | {"pasting 100 kB": median(times)}


def bare_textarea(browser: Browser, size: int, count: int) -> float:
    """Return the time of a key in a page that has only a textarea. No app can be faster than this."""
    app = App(browser, "about:blank")
    app.page.set_content("<textarea style='width: 900px; height: 120px'></textarea>")
    area = app.page.locator("textarea")
    area.evaluate("(area, text) => (area.value = text)", english(size))
    area.press("Control+Home")
    times = []
    for _ in range(count):
        app.page.wait_for_timeout(200)
        times.append(seconds_to_paint(app, "x", "textarea"))
    app.context.close()
    return median(times)


def messages_while_looking(app: App) -> int:
    """Return how many messages the page sends while the reader points at tokens and moves between steps."""
    sent: list[object] = []
    app.page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    app.reload().type(english(1000)).page.locator("[data-stage]").first.click()
    app.settle()
    before = len(sent)
    for token in app.page.locator("[data-token-id]").all()[:10]:
        token.hover()
    for _ in range(5):
        app.page.keyboard.press("ArrowDown")
    app.settle()
    return len(sent) - before


def main() -> int:
    with sync_playwright() as playwright:
        browser = launch(playwright)
        with visit(browser, release_checkout()) as app:
            before = measure(app)
        with visit(browser, ROOT) as app:
            now, trips = measure(app), messages_while_looking(app)
        floors = {label: bare_textarea(browser, size, count) for label, (size, count, _) in SIZES.items()}
    sheet = Sheet()
    targets = {f"a key in {label}": target for label, (*_, target) in SIZES.items()}
    print(f"To painted tokens: {RELEASE} / this checkout")
    for case, target in (targets | {"a key in 1 MB on Compare": 15, "pasting 100 kB": 2}).items():
        sheet.speedup(case, now[case], before[case], target)
    print(
        "A key in a bare textarea:", ", ".join(f"{1000 * s:.0f} ms at {size}" for size, s in floors.items())
    )
    print(f"Messages to the server in 10 hovers and 5 steps: {trips}  target 0")
    return sheet.missed or trips > 0


if __name__ == "__main__":
    sys.exit(main())
