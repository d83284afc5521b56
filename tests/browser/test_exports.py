"""The HTML files of the app's two buttons, opened with the network off."""

from playwright.sync_api import expect

TEXT = "Héllo 東京 lowest"


def saved(app, button, file, reader):
    """Open the button's file in the reader's browser. Return its tab, and a list of all that it requests."""
    with app.page.expect_download() as download:
        app.page.get_by_role("button", name=button).click()
    download.value.save_as(file)
    reader.context.set_offline(True)
    page, requests = reader.context.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: app.problems.append(error.stack))
    page.goto(file.as_uri())
    return page, requests


def test_an_exported_trace_steps_and_hovers_with_no_request(app, visit, tmp_path):
    app.open().type(TEXT).section("Table and export")
    page, requests = saved(app, "Trace as HTML", tmp_path / "trace.html", visit())
    page.locator(".step[data-stage=normalizer]").click()
    page.keyboard.press("ArrowDown")
    expect(page.locator(".step-panel")).to_contain_text("BertPreTokenizer")
    page.locator(".tokens .token", has_text="京").hover()
    # Before the step, with the spaces that the normalizer put around it, and after.
    expect(page.locator(".step-panel .lit:not(:has(.lit))")).to_have_text(["·", "京", "·", "京"])
    assert requests == [(tmp_path / "trace.html").as_uri()]


def test_an_exported_comparison_steps_and_hovers_with_no_request(app, visit, tmp_path):
    app.open("compare").type(TEXT)
    page, requests = saved(app, "Save as HTML", tmp_path / "comparison.html", visit())
    for _ in range(2):
        page.get_by_role("button", name="Next difference").click()
    expect(page.locator(".line[aria-current=true] .source")).to_have_text("Héllo")
    page.locator("[data-side=a] .token", has_text="京").hover()
    expect(page.locator("[data-side=b] .token.lit .label")).to_have_text(["E4", "BA", "AC"])
    assert requests == [(tmp_path / "comparison.html").as_uri()]
