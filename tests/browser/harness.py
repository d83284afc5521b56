"""Runs the real app and drives it in Chromium. conftest.py turns this into fixtures."""

import contextlib
import copy
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import expect

from tests.support import ROOT, unavailable

PATIENCE_MS = 45_000
expect.set_options(timeout=PATIENCE_MS)


@contextlib.contextmanager
def serve(*sources, script=ROOT / "app.py", env=None, port=None, cwd=ROOT):
    """Start the app on a free loopback port, with these command-line sources, and yield its address."""
    port = port or free_port()
    command = [sys.executable, "-m", "streamlit", "run", str(script), f"--server.port={port}"]
    command += ["--server.address=127.0.0.1", "--server.headless=true", "--client.showErrorDetails=full"]
    command += ["--browser.gatherUsageStats=false"]
    variables = {**os.environ, "TOKVIZ_SOURCES": json.dumps(list(map(str, sources))), **(env or {})}
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(command, cwd=cwd, env=variables, stdout=log, stderr=log)
        try:
            wait_for_port(port, process)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()
            process.wait()
            log.seek(0)
            if "Traceback" in (output := log.read()):
                print(output[-6000:], file=sys.stderr)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for_port(port, process):
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
            return
        time.sleep(0.1)
    raise RuntimeError("the app did not start")


def launch(playwright):
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None and not Path(playwright.chromium.executable_path).exists():
        unavailable("there is no Chromium; install it, or run `playwright install chromium`")
    # Each of these features starts another renderer for every visitor, which costs a second of CPU time.
    unused = "WebUIOmniboxPopup,WebUIOmniboxAimPopup,SpareRendererForSitePerProcess"
    return playwright.chromium.launch(executable_path=path, args=[f"--disable-features={unused}"])


class App:
    """One visitor. `page` is the Playwright page; its locators see into components."""

    def __init__(self, browser, url, *, theme="light", size=(1280, 720)):
        self.url = url
        self.problems = []
        #: A test that holds back the scripts of controls sets this to False.
        self.waits_for_scripts = True
        self.context = browser.new_context(
            color_scheme=theme,
            viewport={"width": size[0], "height": size[1]},
            permissions=["clipboard-read", "clipboard-write"],
        )
        self.context.set_default_timeout(PATIENCE_MS)
        self.context.add_init_script(path=Path(__file__).with_name("activity.js"))
        self.context.route(lambda address: not address.startswith((f"{url}/", "blob:", "file:")), self._block)
        self._add_page()

    def _add_page(self):
        self.page = self.context.new_page()
        self.page.on("pageerror", lambda error: self.problems.append(f"script error: {error.stack}"))
        self.page.on("console", self._log)
        self.sidebar = self.page.get_by_test_id("stSidebar")
        self.main = self.page.get_by_test_id("stMain")
        self.editor = self.page.get_by_role("textbox", name="Text", exact=True)

    def _block(self, route):
        self.problems.append(f"a request tried to leave the server: {route.request.url}")
        route.abort()

    def _log(self, message):
        # On a deep link, Streamlit first looks for its endpoints under the page's own path.
        probing = message.location.get("url", "").endswith(("/_stcore/health", "/_stcore/host-config"))
        if message.type == "error" and not probing:
            self.problems.append(f"console error: {message.text} {message.location.get('url', '')}")

    def open(self, path=""):
        """Go to an address. The browser still has the work that this visitor did before."""
        self.page.goto(f"{self.url}/{path}")
        return self._loaded()

    def reload(self):
        self.page.reload()
        return self._loaded()

    def new_tab(self):
        """Return the same visitor in a second tab."""
        other = copy.copy(self)
        other._add_page()
        return other

    def _loaded(self):
        self.sidebar.get_by_role("combobox").or_(self.page.get_by_test_id("stException")).first.wait_for(
            state="attached"
        )
        return self.settle()

    def settle(self):
        """Wait until the page has shown the result of every action, and fail on any exception that it shows.

        activity.js has the conditions.
        """
        options = {"timeout": PATIENCE_MS, "withScripts": self.waits_for_scripts}
        waiting_for = self.page.evaluate("options => tokvizActivity.settle(options)", options)
        assert not waiting_for, f"the app is still waiting for {waiting_for}"
        assert not (shown := self.page.get_by_test_id("stException").all_inner_texts()), shown
        return self

    def goto(self, title):
        """Switch page by the top bar, keeping the session."""
        self.page.get_by_test_id("stTopNavLink").filter(has_text=title, visible=True).first.click()
        expect(self.page).to_have_title(f"{title} · tokviz")
        return self.settle()

    def type(self, text):
        """Replace the shared editor's text."""
        self.editor.fill(text)
        return self.settle()

    def picker(self, side="a"):
        return self.page.locator(f".st-key-picker-{side}")

    def chosen(self, side="a"):
        return self.picker(side).get_by_role("combobox").first.input_value()

    def pick(self, name, side="a"):
        self.picker(side).get_by_role("combobox").first.click()
        self.page.get_by_role("option", name=name, exact=True).click()
        return self.settle()

    def source_form(self, title, side="a"):
        """Open the picker's Hub, Upload or Paste form."""
        self.picker(side).get_by_role("button", name=title).click()
        return self.page.get_by_test_id("stPopoverBody")

    def upload(self, file, side="a", *, name=None):
        """Upload a path, or bytes under a name."""
        data = file if isinstance(file, bytes) else Path(file).read_bytes()
        name = name or ("tokenizer.json" if isinstance(file, bytes) else Path(file).name)
        form = self.source_form("Upload", side)
        form.locator("input[type=file]").set_input_files(
            {"name": name, "mimeType": "text/plain", "buffer": data}
        )
        return self._submitted(form)

    def paste(self, text, side="a"):
        return self._fill_in("Paste", text, side)

    def hub(self, hub_id, side="a"):
        return self._fill_in("Hub", hub_id, side)

    def _fill_in(self, title, text, side):
        form = self.source_form(title, side)
        form.get_by_role("textbox").fill(text)
        form.get_by_role("button", name="Load", exact=True).click()
        return self._submitted(form)

    def _submitted(self, form):
        form.wait_for(state="hidden")
        return self.settle()

    def toggle(self, label):
        """Flip a switch or checkbox."""
        self.page.get_by_test_id("stCheckbox").get_by_text(label, exact=True).click()
        return self.settle()

    def section(self, title):
        self.page.get_by_role("tab", name=title, exact=True).click()
        return self.settle()

    def point_at_bar(self, bar):
        """Move the pointer to a bar of a chart, and wait until Plotly has noticed it."""
        self.settle()
        bar.hover(force=True)  # a transparent layer covers the bars
        self.page.wait_for_function(
            "bar => bar.closest('.js-plotly-plot')._hoverdata?.length", arg=bar.element_handle()
        )
        return self

    def click_bar(self, bar):
        """Click a bar of a chart. Plotly selects the bar that it last saw under the pointer."""
        self.point_at_bar(bar).page.mouse.down()
        self.page.mouse.up()
        return self.settle()

    def each_section(self):
        """Open each section of the page by keyboard, and yield its title."""
        tabs = self.main.get_by_role("tablist").first.get_by_role("tab")
        for title in tabs.all_inner_texts() or [None]:
            if title:
                tabs.filter(has_text=title).first.press("Enter")
            self.settle()
            yield title

    def token_ids(self, within=None):
        """Return the ids of the tokens on screen. This does not wait, so call `settle` after an action."""
        tokens = (within or self.main).locator("[data-token-id]")
        return tokens.evaluate_all("tokens => tokens.map(token => Number(token.dataset.tokenId))")

    def close(self):
        self.problems += self.page.get_by_test_id("stException").all_inner_texts()
        self.context.close()
        assert not self.problems, "\n".join(self.problems)
