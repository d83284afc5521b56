import tokenizers
from playwright.sync_api import expect

from tests.support import DATA, ROOT

TEXTS = ["Héllo, 東京 🤗 مرحبا <img src=x> ![a](http://localhost/a.png)", "plain words here"]
CSV = f"Reviews;;\nid;question;answer\n1;{TEXTS[0]};yes\n2;{TEXTS[1]};no\n"


def ids(name, text):
    library = tokenizers.Tokenizer.from_file(str(ROOT / "sample_configs" / f"{name}.json"))
    return library.encode(text, add_special_tokens=False).ids


def upload(app, name, text):
    app.main.get_by_role("button", name="Upload your text").click()
    form = app.page.get_by_test_id("stPopoverBody")
    data = text if isinstance(text, bytes) else text.encode("utf-8-sig")
    file = {"name": name, "mimeType": "text/plain", "buffer": data}
    form.locator("input[type=file]").set_input_files(file)
    form.wait_for(state="hidden")
    return app.settle()


def choose(app, label, option):
    app.main.get_by_role("combobox", name=label).click()
    app.page.get_by_role("option", name=option, exact=True).click()
    return app.settle()


def figures(app, label):
    return app.page.locator("tr", has=app.page.get_by_role("rowheader", name=label, exact=True)).locator("td")


def test_the_languages_are_there_on_first_open_and_a_bar_leads_to_its_figures(app):
    app.open("compare").section("Corpus")
    expect(app.main.locator(".xtick", has_text="Korean")).to_be_in_viewport()
    expect(app.main).to_contain_text("model-written")
    expect(app.main).to_contain_text("Special tokens, padding and truncation are left out")
    bar = app.main.locator(".barlayer .trace").nth(1).locator(".point").nth(13)
    app.point_at_bar(bar)
    expect(app.main.locator(".hovertext")).to_contain_text("byte-bpe on Chinese")
    app.click_bar(bar)
    expect(app.page.locator("td.place").first).to_contain_text("Chinese:")
    sample = (ROOT / "sample_configs" / "languages.txt").read_text(encoding="utf-8")
    lines = sample.split("# Chinese\n")[1].splitlines()[:8]
    counts = [str(sum(len(ids(name, line)) for line in lines)) for name in ("wordpiece", "byte-bpe")]
    expect(figures(app, "Tokens")).to_have_text(counts)


def test_an_upload_is_measured_kept_private_and_one_click_from_side_by_side(app, visit):
    upload(app.open("compare").section("Corpus"), "![a](b) <i>.csv", CSV)
    expect(app.main.get_by_role("alert")).to_contain_text("not clear which column of ![a](b) <i>.csv")
    choose(app, "Column", "Column: question")
    choose(app, "More tokenizers", "unigram").page.keyboard.press("Escape")
    names = ("wordpiece", "byte-bpe", "unigram")
    counts = [str(sum(len(ids(name, text)) for text in TEXTS)) for name in names]
    expect(figures(app, "Tokens")).to_have_text(counts)
    expect(figures(app, "Counted by")).to_have_text(["tokenizers 0.23.3"] * 3)
    expect(app.page.locator("td.sample").first).to_have_text(TEXTS[0])

    expect(visit().open("compare").section("Corpus").main).to_contain_text("What each language costs")

    app.page.get_by_role("button", name="Side by side").first.click()
    expect(app.editor).to_have_value(TEXTS[0])
    lengths = sorted(len(ids(name, TEXTS[0])) for name in names)
    shown = [ids(app.settle().chosen(side), TEXTS[0]) for side in "ab"]
    assert sorted(map(len, shown)) == [lengths[0], lengths[-1]]
    assert app.token_ids(app.page.locator("[data-side=a]")) == shown[0]

    app.section("Corpus").main.get_by_role("button", name="Remove", exact=True).click()
    expect(app.main).to_contain_text("What each language costs")


def test_a_bad_row_is_named_and_can_be_skipped_and_max_length_truncates(app):
    upload(
        app.open("compare").section("Corpus"), "a.jsonl", '{"text": "one two three"}\n{"text": "a"}\n{oops\n'
    )
    expect(app.main.get_by_role("alert")).to_contain_text("a.jsonl, line 3")
    expect(app.toggle("Skip bad rows").main).to_contain_text("line 3 was skipped")
    app.main.get_by_role("spinbutton", name="max_length").fill("4")
    app.page.keyboard.press("Enter")
    expect(figures(app, "Texts cut at 4").first).to_have_text("1 (50.0%)")


def test_a_table_has_a_preview_and_its_encoding_and_header_can_be_chosen(app):
    upload(app.open("compare").section("Corpus"), "a.csv", (DATA / "inputs/tables/cp1252.csv").read_bytes())
    expect(app.main.get_by_role("alert")).to_contain_text("byte 0xE9 is not UTF-8")
    choose(app, "Encoding", "cp1252: Western Europe")
    measured, texts = app.main.locator(".tv-measured"), ["C’est très bon.", "Trop amer pour moi."]
    expect(measured).to_have_text(texts)
    expect(figures(app, "Tokens").first).to_have_text(str(sum(len(ids("wordpiece", text)) for text in texts)))
    header_row = app.main.get_by_role("spinbutton", name="Header row")
    header_row.fill("0")
    header_row.press("Enter")
    choose(app.settle(), "Column", "Column: 2")
    expect(measured).to_have_text(["Catégorie", "thé", "café"])
