"""Markup, terminal escapes and formulas, in every input, are shown as text on every page and in every export.

The tour finds sections, panels and downloads on the page itself, so it covers new ones too.
"""

import json

import pytest
from playwright.sync_api import expect

from tests.support import hostile
from tests.support.hostile import BAIT, HTML, MARKDOWN, NAME, TEXT
from tokviz.ui.shell.navigation import PAGES

# Locators see into components, which `querySelector` does not.
ACTED = f"[src*={BAIT}], [href*={BAIT}], .{BAIT}, [onerror]"
PLOTLY_LINKS = "svg a"


class Tour:
    def __init__(self, app, folder):
        self.app, self.folder = app, folder
        self.exports = []
        app.context.on("request", lambda request: BAIT in request.url and app.problems.append(request.url))
        app.context.on("dialog", lambda dialog: (app.problems.append("a script ran"), dialog.dismiss()))

    def look(self, page=None):
        page = page or self.app.settle().page
        assert not page.locator(f"{ACTED}, {PLOTLY_LINKS}").evaluate_all("all => all.map(e => e.outerHTML)")
        assert not self.app.problems

    def shows(self, text):
        expect(self.app.main.get_by_text(text).first).to_be_attached()

    def tabs(self):
        """Open each section, and each tab inside it."""
        self.look()
        outer = self.app.main.get_by_role("tablist").first.get_by_role("tab")
        for title in outer.all_inner_texts() or [None]:
            if title:
                outer.filter(has_text=title).first.click()
            self.look()
            yield title
            self.unfold()
            self.downloads()

    def unfold(self):
        for summary in self.app.main.locator("details:not([open]) > summary:visible").element_handles()[:4]:
            summary.evaluate("summary => summary.click()")
        self.look()

    def downloads(self):
        for button in (
            self.app.main.get_by_test_id("stDownloadButton").locator("button:enabled:visible").all()
        ):
            with self.app.page.expect_download() as download:
                button.click()
            suffix = download.value.suggested_filename.rpartition(".")[2]
            download.value.save_as(path := self.folder / f"{len(self.exports)}.{suffix}")
            self.exports.append(suffix)
            getattr(self, f"read_{suffix}")(path)

    def read_csv(self, path):
        hostile.assert_harmless_csv(path.read_bytes())

    def read_json(self, path):
        assert json.loads(path.read_bytes())

    def read_html(self, path):
        page = self.app.context.new_page()
        page.on("pageerror", lambda error: self.app.problems.append(f"script error: {error.stack}"))
        page.goto(path.as_uri())
        expect(page.get_by_text(MARKDOWN).first).to_be_attached()
        self.look(page)
        page.close()

    def send(self, within, name, data):
        file = {"name": f"{NAME}{name}", "mimeType": "text/plain", "buffer": data}
        within.get_by_test_id("stFileUploaderDropzoneInput").first.set_input_files(file)
        self.look()


@pytest.fixture
def tour(app, tmp_path):
    tour = Tour(app, tmp_path)
    app.open("compare").upload(hostile.tokenizer(), name=f"{NAME}A")
    app.upload(hostile.tokenizer(other=True), "b", name=f"{NAME}B").type(TEXT)
    # The picker shortens a long name, and the line under it has the whole name as its tooltip.
    assert "![x](bait.gif)" in app.picker().locator(".tv-caption").first.get_attribute("title")
    return tour


def pipeline(tour, tab):
    if tab == "Steps":
        tour.shows(HTML)
        tour.app.main.locator("[data-token-id]").filter(has_text=MARKDOWN).first.click()
    elif tab == "Why not one token?":
        tour.app.main.get_by_test_id("stTextInput").get_by_role("textbox").fill(f"{MARKDOWN}{HTML}")
        tour.app.page.keyboard.press("Enter")


def chat(tour, _):
    main = tour.app.main
    main.get_by_role("button", name="Use chatml").click()
    tour.app.settle().main.get_by_role("textbox", name="messages[0].content").fill(TEXT)
    main.get_by_role("button", name="JSON", exact=True).click()
    messages = [{"role": HTML, "content": TEXT, MARKDOWN: HTML}, {"role": "assistant", "content": MARKDOWN}]
    main.get_by_role("textbox", name="Messages", exact=True).fill(json.dumps(messages))
    main.get_by_role("button", name="Cards", exact=True).click()
    for panel in ("Compare", "Check your labels", "Check a response marker"):
        tour.app.settle().main.get_by_role("radiogroup").get_by_text(panel, exact=True).click()
        tour.look()
    tour.shows(BAIT)


def compare(tour, tab):
    if tab == "Corpus":
        for name in ("1.jsonl", "2.jsonl"):
            tour.app.main.get_by_role("button", name="Upload your text").click()
            tour.send(tour.app.page.get_by_test_id("stPopoverBody"), name, hostile.corpus())
    tour.shows(BAIT)


def mismatch(tour, tab):
    main = tour.app.main
    if tab == "Golden files":
        main.get_by_role("radio", name="Your file").click()
        tour.send(tour.app.settle().main, ".json", hostile.golden())
        tour.shows("id lists match")
    elif tab == "Decoded text":
        main.get_by_role("textbox", name="Ids", exact=True).fill(str(hostile.ids(TEXT)))
        main.get_by_role("textbox", name="Text from elsewhere").fill(f"{TEXT} {TEXT}")
        tour.look()
    elif tab != "Second opinion":
        tour.app.type(TEXT)
        for typed in (TEXT, str(hostile.ids(TEXT.lower()))):
            main.get_by_role("textbox", name="Ids from elsewhere").fill(typed)
            tour.look()
    tour.shows(BAIT)


def check(tour, _):
    for loads in (False, True):
        tour.app.upload(hostile.invalid_tokenizer(loads=loads), name=f"{NAME}{loads}")
        tour.unfold()
        tour.shows("![x](bait.gif)")


def vocabulary(tour, _):
    tour.app.main.get_by_label("Search", exact=True).fill(MARKDOWN)
    tour.app.settle().main.locator("[data-token-id]").first.click()
    tour.shows(MARKDOWN)


def learn(tour, _):
    for editor in tour.app.main.locator("textarea:visible").all():
        editor.fill(TEXT)


EXPORTS = {
    pipeline: {"csv", "json", "html"},
    chat: {"html"},
    compare: {"csv", "html"},
    mismatch: {"json"},
    check: {"json"},
    vocabulary: {"csv"},
    learn: {"json"},
}


@pytest.mark.parametrize("page", [page.name for page in PAGES])
def test_every_section_and_export_shows_the_payloads_as_text(tour, page):
    act = globals()[page]
    tour.app.goto(page.title())
    for tab in tour.tabs():
        act(tour, tab)
        tour.look()
    assert set(tour.exports) >= EXPORTS[act]


def test_errors_and_share_links_show_the_payloads_as_text(tour, visit):
    app = tour.app.goto("Pipeline")
    app.page.get_by_role("button", name="Share").click()
    link = app.page.get_by_role("textbox", name="Link").input_value()
    tour.look()
    app.page.keyboard.press("Escape")
    app.hub(f"{MARKDOWN} {HTML}")
    tour.look()
    app.upload(hostile.invalid_tokenizer(loads=False), name=NAME)
    tour.shows("![x](bait.gif)")
    tour.look()
    other = Tour(visit(), tour.folder)
    other.app.open(link.removeprefix(f"{app.url}/"))
    other.shows("![x](bait.gif)")
    other.look()


def test_the_tour_would_notice_a_payload_that_acts(app, tmp_path):
    tour = Tour(app.open(), tmp_path)
    app.main.locator("[data-token-id]").first.evaluate("(token) => token.innerHTML = '<i class=bait>'")
    with pytest.raises(AssertionError, match=BAIT):
        tour.look()
