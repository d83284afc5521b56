import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

import tokviz
from tests.support.tiers import examples
from tokviz import limits
from tokviz.analysis.vocabulary import regexes
from tokviz.analysis.vocabulary.packed_strings import PackedStrings


def tokens(listing):
    return [row.token for row in listing]


@pytest.mark.hub
@pytest.mark.outside_data
@pytest.mark.parametrize(
    ("name", "text", "first"),
    [
        ("gpt2", " the", "Ġthe"),
        ("gpt2", "the", "the"),
        ("gpt2", "Ġthe", "Ġthe"),
        ("gpt2", "␣the", "Ġthe"),
        ("gpt2", r"\n\n", "ĊĊ"),
        ("gpt2", r"\xe6\x9d", "æĿ"),
        ("gpt2", "é", "Ã©"),
        ("gpt2", "262", "Ġthe"),
        ("gpt2", " 262", "Ġ262"),
        ("t5-small", " the", "▁the"),
        ("phi3.json", "<0xE6>", "<0xE6>"),
        ("bert-base-uncased", " the", "the"),
        ("bert-base-uncased", "##ing", "##ing"),
        ("bert-base-uncased", "Héllo", "hello"),
        ("clip.json", " the", "the</w>"),
    ],
)
def test_the_best_match_comes_first(real, name, text, first):
    assert real(name).search(text)[0].token == first


@pytest.mark.hub
def test_a_text_search_finds_exactly_the_tokens_that_contain_it(real, library):
    expected = {token for token in library("gpt2").get_vocab() if "Ġthe" in token}
    assert set(tokens(real("gpt2").search(" the"))) == expected
    assert "##the" not in tokens(real("bert-base-uncased").search(" the"))


@pytest.mark.hub
@pytest.mark.parametrize("name", ["gpt2", "bert-base-uncased"])
def test_text_that_no_token_contains_finds_the_tokens_that_encode_it(real, library, name):
    ids = library(name).encode("東京", add_special_tokens=False).ids
    found = real(name).search("東京")
    assert [row.id for row in found] == list(found.spelling) == ids
    assert "No token contains" in found.note


@pytest.mark.hub
def test_the_spelling_is_not_padded(real):
    assert len(real("all-MiniLM-L6-v2").search("東京").spelling) == 2


@pytest.mark.hub
def test_nonsense_finds_nothing_and_a_stored_form_is_not_tokenized(real):
    assert not real("gpt2").search("zzqqxxjj")
    assert not real("gpt2").search("Ġtheo").spelling


def test_a_match_never_runs_from_one_token_into_the_next(words):
    assert tokens(tokviz.vocabulary(words(["ab", "", "cd", "bc"])).search("bc")) == ["bc"]


@pytest.mark.hub
def test_case_counts_unless_it_is_ignored(real):
    assert "ĠTHE" not in tokens(real("gpt2").search(" the"))
    assert {"Ġthe", "ĠThe", "ĠTHE"} == set(tokens(real("gpt2").search(" the", ignore_case=True)[:3]))


@pytest.mark.hub
@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("5", [5]),
        ("5-7", [5, 6, 7]),
        ("7 – 5", [5, 6, 7]),
        ("[9, 5, 7]", [5, 7, 9]),
        ("50,255-", [50255, 50256]),
        ("100,101", [100, 101]),
        ("[0,581,8999,2]", [0, 2, 581, 8999]),
        ("[101,102,103]", [101, 102, 103]),
        ("5,100-102", [5, 100, 101, 102]),
        ("1,024", [1024]),
        ("1,999-2,000", [1999, 2000]),
        ("{'input_ids': tensor([[7, 5]]), 'attention_mask': tensor([[1, 1]])}", [5, 7]),
        ("9" * 30, []),
    ],
)
def test_ids_and_ranges(real, text, ids):
    assert [row.id for row in real("gpt2").search(text, mode="id")] == ids


@pytest.mark.hub
def test_filters_and_sorts_apply_to_the_whole_vocabulary(real, library):
    gpt2, stored = real("gpt2"), library("gpt2").get_vocab()
    assert tokens(gpt2.search(sort="token", descending=True)) == sorted(stored, reverse=True)
    assert gpt2.search(sort="bytes", descending=True)[0].token == max(stored, key=len)
    assert tokens(gpt2.search(sort="rank")[:2]) == ["Ġt", "Ġa"]
    assert gpt2.search(sort="rank", descending=True)[0].rank == 49_999
    assert tokens(gpt2.search(kind="Word-Start", length=2, ids=(256, 258))) == ["Ġt", "Ġa"]
    assert tokens(gpt2.search(" the").search(length=5)) == tokens(gpt2.search(" the", length=5))


@pytest.mark.hub
def test_lists(real, library):
    gpt2 = real("gpt2")
    texts = library("gpt2").decode_batch([[id] for id in range(50256)])
    for name, pattern in (("numbers", r" ?\p{N}+"), ("whitespace", r"\p{White_Space}+")):
        expected = {id for id, text in enumerate(texts) if regex.fullmatch(pattern, text)}
        assert {row.id for row in gpt2.search(only=name)} == expected
    partial = {
        id for id, text in enumerate(texts) if "\ufffd" in text and "\ufffd".encode() not in gpt2[id].bytes
    }
    assert {row.id for row in gpt2.search(only="partial")} == partial
    assert gpt2.search(only="longest")[0].length == max(map(len, texts))


def test_the_list_of_unreachable_tokens(words):
    assert tokens(tokviz.vocabulary(words(["<unk>", "a", "a b"])).search(only="unreachable")) == ["a b"]


@pytest.mark.hub
def test_a_regex_reads_the_text_and_falls_back_to_the_stored_form(real):
    assert tokens(real("gpt2").search("^ the$", mode="regex")) == ["Ġthe"]
    stored = real("gpt2").search("^Ġthe$", mode="regex")
    assert tokens(stored) == ["Ġthe"] and "stored forms" in stored.note


STRINGS = [
    "",
    "a",
    "ab",
    "A b",
    "ba\n",
    "\n",
    "١٢",
    "12",
    "é",
    "É",
    "東京",
    "a\udce6",
    "\xa0",
    "a-]",
    "ſ",
    "aab",
]
PARTS = [
    *"ab.^$|*+?()é -]{",
    *(r"\w", r"\W", r"\d", r"\s", r"\S", r"\b", r"\B", r"\p{Han}", r"\p{Lu}", r"\.", r"\n", r"\1", r"\Z"),
    *("[a-z]", "[^a]", r"[\w\]]", "[]a]", "[[:alpha:]]", "{2}", "{1,}", "{,2}", "(?:", "(?i)", "(?=a)"),
    *("(?<!a)", "(?!", "{e<=1}", r"\x61"),
]


@examples(1500)
@given(st.lists(st.sampled_from(PARTS), min_size=1, max_size=5).map("".join), st.booleans())
def test_the_re2_search_agrees_with_the_regex_module(expression, ignore_case):
    try:
        pattern = regex.compile(expression, regex.IGNORECASE if ignore_case else 0)
    except regex.error:
        return
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(regexes, "MIN_STRINGS_FOR_RE2", 0)
        found = regexes.RegexIndex(PackedStrings(STRINGS)).matching(expression, ignore_case=ignore_case)
    assert found.tolist() == [bool(pattern.search(string)) for string in STRINGS]


@pytest.mark.hub
@pytest.mark.parametrize("expression", [r"\w+ing$", r"^\s*\P{L}{2,}$", r"\bun(?!d)"])
def test_the_re2_search_agrees_on_a_real_vocabulary(real, expression):
    texts = real("gpt2").table.texts
    expected = [bool(regex.search(expression, text)) for text in texts.strings]
    assert regexes.RegexIndex(texts).matching(expression).tolist() == expected


@pytest.mark.hub
def test_the_re2_search_is_stopped_too(real, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SEARCH_SECONDS", 0)
    with pytest.raises(tokviz.TokvizError, match="took too long"):
        real("bert-base-uncased").search(r"(\w?){20}\d{3}", mode="regex")


def test_a_costly_regex_is_stopped(words, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SEARCH_SECONDS", 0.3)
    with pytest.raises(tokviz.TokvizError, match="took too long"):
        tokviz.vocabulary(words(["a" * 60 + "!"])).search("^(a|aa)+$", mode="regex")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": "(a", "mode": "regex"}, r"not a valid regex: missing \) at position 2"),
        ({"text": "(" * 900, "mode": "regex"}, "not a valid regex"),
        ({"text": "(a{9999}){9999}", "mode": "regex"}, "smaller counts"),
        ({"text": "abc", "mode": "id"}, "not an id or a range"),
        ({"text": "a" * 1001}, "limit is 1,000"),
        ({"text": 262}, "give it as one"),
        ({"kind": "digit"}, 'Did you mean "digits"'),
        ({"sort": "zzz"}, "Choose from: id"),
        ({"length": "3"}, "should be a number"),
    ],
)
def test_bad_searches_say_what_is_wrong(options, message):
    with pytest.raises(tokviz.TokvizError, match=message):
        tokviz.vocabulary("wordlevel-stories").search(**options)
