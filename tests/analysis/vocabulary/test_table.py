import csv
import io
import json
import subprocess
import sys

import pytest

import tokviz
from tests.support import DATA, hub_file
from tokviz.analysis.vocabulary.statistics import vocabulary_statistics
from tokviz.views.vocabulary.charts import id_map_figure
from tokviz.views.vocabulary.table import listing_csv


@pytest.mark.hub
@pytest.mark.outside_data
@pytest.mark.parametrize("name", ["gpt2", "bert-base-uncased", "t5-small", "phi3.json", "clip.json"])
def test_rows_are_the_library_s_vocabulary_as_the_engine_reads_it(real, library, name):
    rows = list(real(name))
    assert {row.token: row.id for row in rows} == library(name).get_vocab()
    assert [row.id for row in rows] == sorted(row.id for row in rows)
    table = real(name).table
    assert [row.bytes for row in rows] == [table.tokenizer.spelling.read(row.token).data for row in rows]
    assert table.traits.size_bytes.tolist() == [len(row.bytes) for row in rows]


@pytest.mark.hub
def test_byte_level_text_is_what_the_library_decodes(real, library):
    decoded = library("gpt2").decode_batch([[id] for id in range(50257)], skip_special_tokens=False)
    assert [row.bytes.decode(errors="replace") for row in real("gpt2")] == decoded


@pytest.mark.hub
@pytest.mark.outside_data
@pytest.mark.parametrize(
    ("name", "token", "kind", "script"),
    [
        ("gpt2", "Ġthe", "word start", "Latin"),
        ("gpt2", "the", "continuation", "Latin"),
        ("gpt2", "æĿ", "partial UTF-8", "None"),
        ("gpt2", "ĊĊ", "whitespace", "Common"),
        ("gpt2", "Ġ2016", "digits", "Common"),
        ("gpt2", "...", "punctuation", "Common"),
        ("gpt2", "<|endoftext|>", "special", "None"),
        ("gpt2", "ãģ®éŃĶ", "continuation", "Han and kana"),
        ("bert-base-uncased", "the", "word start", "Latin"),
        ("bert-base-uncased", "##ing", "continuation", "Latin"),
        ("bert-base-uncased", "東", "word start", "Han"),
        ("bert-base-uncased", "##ب", "continuation", "Arabic"),
        ("bert-base-uncased", "#", "punctuation", "Common"),
        ("phi3.json", "<0xE6>", "byte", "None"),
        ("phi3.json", "▁что", "word start", "Cyrillic"),
        ("phi3.json", "🌍", "continuation", "Emoji"),
        ("clip.json", "the</w>", "word end", "Latin"),
        ("ModernBERT-base", "[unused0]", "added", "Latin"),
    ],
)
def test_kind_and_script(real, name, token, kind, script):
    (row,) = (row for row in real(name).search(token, mode="stored") if row.token == token)
    assert (row.kind, row.script) == (kind, script)


@pytest.mark.hub
def test_ranks_and_scores_are_the_file_s(real):
    merges = json.loads(hub_file("gpt2").read_bytes())["model"]["merges"]
    ranks = {"".join(merge.split(" ")): rank for rank, merge in enumerate(merges)}
    assert {row.token: row.rank for row in real("gpt2") if row.rank is not None} == ranks
    entries = json.loads(hub_file("t5-small").read_bytes())["model"]["vocab"]
    assert [[row.token, row.score] for row in real("t5-small")] == entries


def test_a_huge_id_is_one_gap_and_costs_nothing():
    vocabulary = tokviz.vocabulary(DATA / "faulty" / "id-2e9.json")
    counts = vocabulary_statistics(vocabulary.table)
    assert counts.gaps == ((1, 1_999_999_999),)
    assert sum(counts.lanes[-1].counts) == 1_999_999_999
    assert len(id_map_figure(counts, None).data) == len(counts.lanes)
    assert [row.token for row in vocabulary.search("1-")] == ["a"]
    assert vocabulary.card(2_000_000_000).reach.text == "a"


def test_tokens_that_share_an_id_are_both_listed(words):
    assert [(r.id, r.token) for r in tokviz.vocabulary(words({"b": 1, "a": 0, "c": 1}))] == [
        (0, "a"),
        (1, "b"),
        (1, "c"),
    ]


@pytest.mark.parametrize("tokens", [[], [""], ["", "a"]])
def test_empty_vocabularies_and_tokens(words, tokens):
    vocabulary = tokviz.vocabulary(words(tokens))
    assert vocabulary_statistics(vocabulary.table).size == len(vocabulary.to_pandas()) == len(tokens)
    assert len(vocabulary.search("a")) == len(vocabulary.search(".", mode="regex")) == tokens.count("a")
    assert [vocabulary.card(row.id).row for row in vocabulary] == list(vocabulary)
    assert tokviz.compare_vocabularies(words(tokens), words(["z"])).verdict == "disjoint"


@pytest.mark.hub
def test_the_census_counts_every_token_once(real):
    counts = vocabulary_statistics(real("gpt2").table)
    assert {sum(tally.values()) for tally in (counts.scripts, counts.kinds, counts.lengths)} == {50257}
    lanes = {lane.name: lane.counts for lane in counts.lanes}
    assert (lanes["Single bytes"][0], lanes["Special, added"][-1], counts.gaps) == (256, 1, ())


def test_the_csv_contains_no_formula(words):
    data = listing_csv(tokviz.vocabulary(words(["=1+1", "@x", "-2", "東京", " \t+a", "20"])))
    rows = list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))
    assert [row["token"] for row in rows] == ["'=1+1", "'@x", "'-2", "東京", "' \t+a", "20"]
    assert not [cell for row in rows for cell in row.values() if cell.lstrip().startswith(tuple("=+-@"))]
    assert rows[-1]["bytes"] == "0x3230"


def test_results_draw_themselves_in_a_notebook():
    vocabulary = tokviz.vocabulary("byte-bpe")
    for result in (vocabulary, vocabulary.card("Ġthe"), tokviz.compare_vocabularies("byte-bpe", "unigram")):
        assert "mountStandalone" in result._repr_html_()


@pytest.mark.slow
def test_searching_loads_no_table_library():
    code = "import sys, tokviz; tokviz.vocabulary('unigram').search('a'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"pandas", "pyarrow", "plotly"} & set(modules.split())


@pytest.mark.hub
def test_each_bar_of_the_id_chart_counts_the_tokens_that_its_filter_lists(real):
    listing = real("bert-base-uncased")
    statistics = vocabulary_statistics(listing.table)
    assert "Other scripts" in [lane.name for lane in statistics.lanes]
    for lane in statistics.lanes:
        for start, end, count in zip(statistics.edges, statistics.edges[1:], lane.counts, strict=False):
            assert len(listing.search(ids=(start, end - 1), script=lane.script, only=lane.only)) == count
