"""The browser keeps the visitor's work across reloads, tabs and server restarts, until told to forget."""

import pytest
from playwright.sync_api import expect

from tests.browser.harness import PATIENCE_MS, free_port, serve
from tests.support import ROOT
from tests.support.share import code_of

MINE = (ROOT / "sample_configs" / "unigram.json").read_bytes() + b"\n"
FIRST_TEXT = "Héllo, unbelievable tokenizers! 東京 🤗"
STORED = """() => new Promise((resolve) => {
    const opening = indexedDB.open("tokviz");
    opening.onsuccess = () => {
        const stores = opening.result.transaction(["tabs", "files"]);
        const [tabs, files] = [stores.objectStore("tabs").getAll(), stores.objectStore("files").count()];
        const text = () => JSON.stringify([tabs.result, sessionStorage]);
        stores.oncomplete = () => resolve({ text: text(), files: files.result });
    };
})"""
IS_SAVED = """async (timeout) => {
    for (const deadline = performance.now() + timeout; performance.now() < deadline; ) {
        const current = await (await fetch(`${tokvizKeeper.data.address}/snapshot`)).text();
        if (tokvizKeeper.latest?.snapshot === current && !tokvizKeeper.isSaving) return true;
        await new Promise((resolve) => setTimeout(resolve, 50));
    }
}"""
# The page is frozen while the server works, so the start and the end of the run arrive together.
FREEZE_AFTER_SENDING = """() => {
    const send = WebSocket.prototype.send;
    WebSocket.prototype.send = function (message) {
        send.call(this, message);
        for (const end = performance.now() + 1000; performance.now() < end; );
    };
}"""


def saved(app):
    """Wait until the browser has saved the work that the server has now."""
    assert app.settle().page.evaluate(IS_SAVED, PATIENCE_MS), "the browser did not save the latest work"
    return app


def reload_from_storage(app):
    """Reload as if the server had dropped the session, so that only the browser has the work."""
    address = saved(app).page.evaluate("tokvizKeeper.data.address")
    app.page.route(f"**/{address}/*", lambda route: route.fulfill(status=204))
    return app.reload()


def test_a_reload_keeps_everything_and_another_browser_gets_nothing(app, visit):
    app.open().upload(MINE, name="mine.json").type("my text").toggle("Special tokens")
    app.section("What if").toggle("Added tokens").goto("Mismatch")
    app.page.get_by_role("textbox", name="Ids from elsewhere").fill("[5, 6]")
    app.goto("Compare").section("Corpus").main.get_by_role("button", name="Upload your text").click()
    app.page.locator("input[type=file]").set_input_files(
        {"name": "a.txt", "mimeType": "text/plain", "buffer": b"hi"}
    )
    expect(app.main).to_contain_text("a.txt")
    assert reload_from_storage(app).chosen() == "mine.json"
    expect(app.main.get_by_role("button", name="Remove")).to_be_visible()
    expect(app.goto("Mismatch").page.get_by_role("textbox", name="Ids from elsewhere")).to_have_value(
        "[5, 6]"
    )
    expect(app.goto("Pipeline").editor).to_have_value("my text")
    for label in ("Special tokens", "Added tokens"):
        expect(app.page.get_by_label(label, exact=True)).not_to_be_checked()
    assert visit().open().chosen() == "wordpiece"


def test_a_reload_keeps_what_the_server_has_not_seen_yet(app):
    saved(app.open().type("sent"))
    app.page.evaluate("WebSocket.prototype.send = () => {}")
    app.page.locator(".steps [data-stage=decoder]").click()
    app.editor.fill("never sent")
    expect(app.reload().editor).to_have_value("never sent")
    expect(app.page.locator(".steps [aria-selected=true]")).to_have_attribute("data-stage", "decoder")


def test_a_reload_keeps_what_the_browser_has_not_saved_yet(app):
    saved(app.open()).page.evaluate("tokvizKeeper.save = () => {}")
    app.upload(MINE, name="mine.json").toggle("Special tokens")
    assert app.reload().chosen() == "mine.json"
    expect(app.page.get_by_label("Special tokens", exact=True)).not_to_be_checked()


def test_a_run_that_the_page_never_shows_is_saved(app):
    saved(app.open()).page.evaluate(FREEZE_AFTER_SENDING)
    reload_from_storage(app.toggle("Special tokens"))
    expect(app.page.get_by_label("Special tokens", exact=True)).not_to_be_checked()


def test_each_tab_keeps_its_own_work_and_one_button_forgets_all_of_it(app):
    saved(app.open().upload(MINE, name="mine.json").type("first secret"))
    second = app.new_tab().open()
    expect(second.editor).to_have_value("first secret")
    saved(second.type("second secret"))
    expect(app.reload().editor).to_have_value("first secret")
    expect(second.reload().editor).to_have_value("second secret")
    assert app.page.evaluate(STORED)["files"] == 1
    away = saved(app.new_tab().open().type("third secret"))
    away.page.goto("about:blank")  # the server still has this tab's session, and the tab has its address

    app.sidebar.get_by_role("button", name="Start afresh").click()
    app.page.get_by_role("button", name="Forget everything").click()
    expect(app.editor).to_have_value(FIRST_TEXT)
    for tab in (app, second, away.open()):
        expect(tab.editor).to_have_value(FIRST_TEXT)
        assert saved(tab).chosen() == "wordpiece"
        stored = tab.page.evaluate(STORED)
        assert "secret" not in stored["text"] and stored["files"] == 0


def test_a_link_opens_over_saved_work_once_and_can_be_undone(app):
    saved(app.open().type("my text"))
    app.open(f"?share={code_of({'page': 'pipeline', 'text': 'linked'})}")
    expect(app.editor).to_have_value("linked")
    saved(app.toggle("Special tokens")).reload()
    expect(app.page.get_by_label("Special tokens", exact=True)).not_to_be_checked()
    app.main.get_by_role("button", name="Undo").click()
    expect(app.editor).to_have_value("my text")


def test_a_restarted_server_gets_the_work_back_and_a_new_tab_gets_its_source(visit):
    port = free_port()
    with serve(port=port) as url:
        app = saved(visit(url).open().upload(MINE, name="mine.json").type("before"))
    app.editor.fill("typed while the server was down")
    with serve("byte-bpe", port=port):
        expect(app.main.locator(".tokens")).to_contain_text("down")
        expect(app.editor).to_have_value("typed while the server was down")
        assert saved(app).chosen() == "mine.json"
        assert app.new_tab().open().chosen() == "byte-bpe"
    app.page.goto("about:blank")
    app.problems[:] = [problem for problem in app.problems if not problem.startswith("console error")]


@pytest.mark.parametrize(
    ("damage", "message", "kept"),
    [
        (
            "IDBFactory.prototype.open = Storage.prototype.getItem = Storage.prototype.setItem = refuse",
            "blocked",
            False,
        ),
        (
            """const put = IDBObjectStore.prototype.put;
            IDBObjectStore.prototype.put = function (...given) {
                return this.name === "files" ? refuse() : put.apply(this, given);
            }""",
            "a reload will lose your latest files",
            True,
        ),
    ],
    ids=["blocked", "full"],
)
def test_the_visitor_is_told_what_storage_cannot_keep(app, damage, message, kept):
    app.context.add_init_script(f"const refuse = () => {{ throw new DOMException('refused'); }}; {damage}")
    app.open().upload(MINE, name="mine.json").type("my text")
    app.goto("Learn").goto("Pipeline")
    expect(app.main.get_by_text(message)).to_be_in_viewport(ratio=1)
    reload_from_storage(app)
    assert (app.editor.input_value() == "my text") == kept
    assert ('could not keep "mine.json"' in app.sidebar.inner_text()) == kept
