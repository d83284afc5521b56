import csv
import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.contrast import assert_readable
from tests.support import DATA, ROOT


def stored_ids(sample):
    return json.loads((ROOT / "sample_configs" / f"{sample}.json").read_bytes())["model"]["vocab"]


def rows(app):
    return app.main.locator("tr[data-token-id]")


def first_id(app, id):
    expect(rows(app).first).to_have_attribute("data-token-id", str(id))


def card(app, id):
    shown = app.main.locator(f'[data-card-id="{id}"]')
    expect(shown).to_be_visible()
    return shown


def click_bar(app, chart, trace, point):
    traces = app.main.locator(f'[class*="st-key-{chart}-"] .trace.bars')
    app.click_bar(traces.nth(trace).locator(".point path").nth(point))


def download(app, label):
    with app.page.expect_download() as started:
        app.main.get_by_role("button", name=label).click()
    with Path(started.value.path()).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_search_answers_while_typing_and_a_row_opens_its_card(themed_app):
    app, ids = themed_app.open("vocabulary").pick("byte-bpe"), stored_ids("byte-bpe")
    search = app.page.get_by_role("searchbox")
    search.press_sequentially(" the", delay=60)
    first_id(app, ids["Ġthe"])
    expect(search).to_be_focused()
    expect(search).to_have_value(" the")
    app.settle()
    assert {row["token"] for row in download(app, "CSV")} == {token for token in ids if "Ġthe" in token}
    rows(app).first.click()
    shown = card(app, ids["Ġthe"])
    expect(shown.get_by_role("group", name="Merge tree")).to_be_visible()
    for view in app.main.locator(".tokviz").all():
        assert_readable(view)
    shown.locator(f'[data-token-id="{ids["ĠThe"]}"]').click()
    card(app, ids["ĠThe"]).get_by_role("button", name="Open in the stepper").click()
    expect(app.editor).to_have_value(" The")


def test_a_token_clicked_on_the_pipeline_page_leads_to_its_card(app):
    app.open().pick("wordpiece").type("hello")
    id = stored_ids("wordpiece")["hello"]
    for _ in range(2):  # the second time, the page was left with the overview open
        app.main.locator(f'.tokens [data-token-id="{id}"]').click()
        app.settle().main.get_by_role("button", name="Open in Vocabulary").click()
        card(app, id)
        expect(app.main.locator(f'tr[data-token-id="{id}"]')).to_be_in_viewport()
        app.section("Overview").goto("Pipeline")


@pytest.mark.parametrize(
    ("page", "section", "within", "sample"),
    [
        ("mismatch", "Diagnose", ".diagnose-side.theirs", "wordpiece"),
        ("compare", "Why they differ", "[data-side=b]", "byte-bpe"),
        ("learn", "BPE", ".headline", "byte-bpe"),
        ("learn", "Word labels", ".columns", "wordpiece"),
    ],
)
def test_a_token_on_any_page_leads_to_its_card(app, page, section, within, sample):
    chip = app.open(page).section(section).main.locator(f"{within} .token").nth(1)
    id = stored_ids(sample)[chip.evaluate("chip => chip.token.stored")]
    chip.click()
    card(app, id)
    assert app.chosen("b" if page == "compare" and sample == "byte-bpe" else "a") == sample


def test_sorting_and_paging_cover_the_whole_vocabulary(app):
    ids = stored_ids("wordpiece")
    app.open("vocabulary").pick("wordpiece")
    app.main.get_by_role("button", name="Next part").click()
    first_id(app, 100)
    app.main.get_by_role("button", name="Stored").click()
    first_id(app, ids[min(ids)])
    app.main.get_by_role("button", name="Stored").click()
    first_id(app, ids[max(ids)])


def test_charts_and_lists_filter_the_table(app):
    ids = stored_ids("wordpiece")
    app.open("vocabulary").pick("wordpiece")
    total = app.main.get_by_role("status").filter(has_text="tokens")
    click_bar(app, "vocabulary-kinds", 1, 1)
    expect(rows(app).first).to_contain_text("continuation")
    click_bar(app, "vocabulary-kinds", 1, 1)
    expect(total).to_have_text(f"{len(ids):,} tokens")
    click_bar(app, "vocabulary-lengths", 1, 1)
    pairs = sum(len(token.removeprefix("##")) == 2 for token in ids)
    expect(total).to_have_text(f"{pairs} of {len(ids):,} tokens")
    app.main.get_by_role("button", name="Drop the filter").click()
    expect(total).to_have_text(f"{len(ids):,} tokens")
    click_bar(app, "vocabulary-ids", 0, 0)
    expect(rows(app)).to_have_count(sum(token[0] == "[" and token != "[" for token in ids))
    app.main.get_by_text("Longest", exact=True).click()
    expect(rows(app).first).to_contain_text("[MASK]")


def test_a_bad_regex_is_a_message_and_tokens_stay_text(app):
    config = json.loads((DATA / "faulty" / "id-2e9.json").read_text())
    markup = "<img src=x>![a](x.png)"
    config["model"]["vocab"][markup] = 1
    app.open("vocabulary").upload(json.dumps(config).encode())
    expect(app.main).to_contain_text("Unused ids: 2–1,999,999,999")
    rows(app).nth(1).click()
    expect(card(app, 1)).to_contain_text(markup)
    app.main.get_by_role("combobox", name="Search by").click()
    app.page.get_by_role("option", name="Regex", exact=True).click()
    app.page.get_by_role("searchbox").fill(f"({markup}")
    expect(app.main).to_contain_text("is not a valid regex")
    expect(app.main.locator("img")).to_have_count(0)


def test_two_vocabularies(app):
    a, b = stored_ids("wordpiece"), stored_ids("byte-bpe")
    app.open("compare").pick("wordpiece").pick("byte-bpe", "b").section("Vocabularies")
    expect(app.main).to_contain_text("Can B reuse A's embeddings? Only in part")
    (the,) = (row for row in download(app, "Id map") if row["token_a"] == "the")
    assert (the["id_a"], the["id_b"], the["token_b"]) == (str(a["the"]), str(b["Ġthe"]), "Ġthe")
    click_bar(app, "overlap-scripts", 1, 0)
    expect(app.main.get_by_role("button", name="Only in B")).to_have_attribute("aria-pressed", "true")
    app.page.get_by_role("searchbox").fill(" The")
    first_id(app, b["ĠThe"])
    rows(app).first.click()
    card(app, b["ĠThe"])
    expect(app.main).to_contain_text("tokenizer B, byte-bpe")
    assert (app.chosen("a"), app.chosen("b")) == ("wordpiece", "byte-bpe")
    assert (app.goto("Compare").chosen("a"), app.chosen("b")) == ("wordpiece", "byte-bpe")
    assert (the["tokenizer_a"], the["tokenizer_b"]) == ("wordpiece", "byte-bpe")
