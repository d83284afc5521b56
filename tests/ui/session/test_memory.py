"""The memory that a server uses for its visitors is limited, and its size estimates are accurate."""

import gc
import random
import string
import tracemalloc
import weakref

import pytest

import tokviz
from tests.support import ROOT, hub_file
from tests.support.apptest import open_page, visit_of
from tokviz import limits
from tokviz.formats.sources.bundle import Bundle
from tokviz.ui.session import state, workspace
from tokviz.ui.session.cache import Cache, share
from tokviz.ui.session.result_budget import ResultBudget, Results

PROSE = (ROOT / "sample_configs" / "languages.txt").read_text(encoding="utf-8")


def holding(allowance, **sizes):
    results = Results()
    allowance.charge(results, sizes)
    results["trace"] = ("text", "tokens")
    return results


def test_the_visitor_who_has_been_idle_longest_makes_room():
    allowance = ResultBudget(100)
    busy, idle = holding(allowance, busy=40), holding(allowance, idle=40)
    allowance.charge(busy, {"busy": 40})
    new = holding(allowance, new=40)
    assert (bool(busy), bool(idle), bool(new)) == (True, False, True)


def test_a_shared_tokenizer_counts_once_and_a_visitor_who_left_not_at_all():
    allowance = ResultBudget(100)
    staying = [holding(allowance, gpt2=60) for _ in range(30)]
    left = weakref.ref(holding(allowance, left=40))
    holding(allowance, new=40)
    assert all(staying)
    assert left() is None


def test_a_visitor_whose_results_were_dropped_gets_them_back(monkeypatch):
    monkeypatch.setattr(state, "RESULT_BUDGET", ResultBudget(1))
    first = open_page(text="one")
    assert visit_of(first).results
    open_page(text="two")
    assert not visit_of(first).results
    assert not first.run().exception
    assert visit_of(first).results["pipeline-views"][1].trace.sources == ("one",)


@pytest.mark.hub
@pytest.mark.parametrize("model", ["gpt2", "bert-base-uncased"])
def test_the_cache_does_not_underestimate_a_tokenizer_and_frees_it_without_a_collection(model, monkeypatch):
    monkeypatch.setattr(workspace, "CACHE", cache := Cache(1))
    entry = workspace.Entry(
        model, workspace.Origin("upload"), share(Bundle.of(model, hub_file(model).read_bytes()))
    )
    tokviz.load(entry.data).trace(PROSE[:500])  # the Unicode tables are nobody's
    gc.disable()
    tracemalloc.start()
    try:
        entry.tokenizer().trace(PROSE[:500])
        held, estimate = tracemalloc.get_traced_memory()[0], cache.size
        cache.get("another file", "parsed", object, size=1)
        left = tracemalloc.get_traced_memory()[0]
    finally:
        tracemalloc.stop()
        gc.enable()
    assert estimate / 3 < held < estimate
    assert left < held / 20


def test_the_word_caches_of_all_tokenizers_share_one_bound(monkeypatch):
    monkeypatch.setattr(limits, "MAX_WORD_CACHE_BYTES", 300_000)
    letters = random.Random(0)
    text = " ".join("".join(letters.choices(string.ascii_lowercase, k=8)) for _ in range(200))
    tokenizers = [tokviz.load("wordpiece") for _ in range(12)]
    ids = tokenizers[0].encode(text).ids
    tracemalloc.start()
    try:
        assert all(tokenizer.encode(text).ids == ids for tokenizer in tokenizers)
        with_words = tracemalloc.get_traced_memory()[0]
        assert len(tokenizers[-1].model.word_cache) == 200
        for tokenizer in tokenizers:
            tokenizer.model.word_cache.clear()
        assert with_words - tracemalloc.get_traced_memory()[0] < 300_000
    finally:
        tracemalloc.stop()
