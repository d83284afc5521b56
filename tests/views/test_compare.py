import tokviz
from tokviz.views.compare.charts import tokens_along_text, tokens_by_kind
from tokviz.views.compare.view import PAGE_ROWS, comparison_view


def cased_and_uncased(text):
    uncased = tokviz.load("wordpiece")
    return tokviz.compare(
        uncased, uncased.edit("normalizer.lowercase", False), text, add_special_tokens=False
    )


def test_the_pages_show_every_token_once():
    comparison = tokviz.compare(
        "wordpiece", "byte-bpe", "The cat, unbelievably, sat in 東京.\n" * 40, "a pair"
    )
    parts = comparison_view(comparison, pages=99).payload["parts"]
    assert len(parts) > 1
    for side, trace in enumerate((comparison.a, comparison.b)):
        cells = [line["cells"][side] for part in parts for line in part["lines"]]
        assert [token["id"] for cell in cells for token in cell["tokens"]] == trace.encoding.ids


def test_a_page_knows_the_nearest_pages_with_a_difference():
    comparison = cased_and_uncased("The " + "the " * 3 * PAGE_ROWS + "The")
    part = comparison_view(comparison, page=1).payload["parts"][0]
    assert (part["previous"], part["next"]) == (0, 3)
    only = comparison_view(comparison, show="differences", page=7).payload
    assert [line["text"] for line in only["parts"][0]["lines"]] == ["The", "The"]


def test_one_huge_span_gives_a_small_view():
    assert len(comparison_view(tokviz.compare("wordpiece", "byte-bpe", "xq" * 20_000)).to_json()) < 20_000


def test_text_that_both_sides_lose_is_mentioned():
    assert "2 characters have no token" in comparison_view(cased_and_uncased("a \0\0 b")).payload["notes"][0]


def test_the_charts_add_up_to_the_token_counts():
    comparison = tokviz.compare("wordpiece", "byte-bpe", "The cat, unbelievably, sat in 東京.")
    totals = [len(comparison.a.encoding), len(comparison.b.encoding)]
    assert [sum(bar.x[side] for bar in tokens_by_kind(comparison).data) for side in (0, 1)] == totals
    assert [line.y[-1] for line in tokens_along_text(comparison).data] == totals
