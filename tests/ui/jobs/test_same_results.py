"""A job gives in a worker what the Python API gives in this process."""

import json
import pickle

import numpy as np
import pytest

import tokviz
from tests.support import DATA, ROOT
from tests.support.tiers import marked
from tokviz.analysis.diagnose.causes import CAUSES
from tokviz.analysis.diagnose.examples import EXAMPLES, faulty_ids
from tokviz.analysis.diagnose.given_ids import GivenIds
from tokviz.analysis.diagnose.replay import Replay
from tokviz.analysis.diff import Case
from tokviz.analysis.reachability.search import unreachable_tokens
from tokviz.analysis.vocabulary.overlap import VocabularyComparison, compare_vocabularies
from tokviz.formats.corpus import Corpus
from tokviz.formats.encode_input import EncodeInput
from tokviz.formats.sources.files import read_file
from tokviz.runtimes.load import open_source
from tokviz.ui.jobs import check, compare, mismatch, parity, vocabulary
from tokviz.ui.jobs.transfer import Pickler
from tokviz.ui.session.cache import share
from tokviz.ui.session.jobs import POOL
from tokviz.ui.session.workspace import Choice, Entry, LoadError, Origin
from tokviz.ui.widgets.parity import all_readings
from tokviz.views.diagnose.view import DiagnosisViews
from tokviz.views.diff.view import proof_view
from tokviz.views.parity.view import parity_view
from tokviz.views.stats.view import stats_csv

CASES = [json.loads(line) for line in (DATA / "mismatch" / "cases.jsonl").read_text().splitlines()]
TINY = {case["name"]: case for case in CASES if "tiny/" in case["tokenizer"]}
TRUNCATION = {"direction": "Right", "max_length": 6, "strategy": "LongestFirst", "stride": 1}
TEXT = " Señor Müller's 12345 <s>DON'T\u0085 turn\x1c 東京 🦭 [MASK] cafe\u0301\r\n"


def entry(source):
    bundle = open_source(source)
    return Entry(bundle.name, Origin("upload"), share(bundle))


def in_worker(function, *arguments):
    return POOL.submit(function, arguments, visitor="test").result()


def shown(diagnosis):
    """Return everything that the page can draw of a diagnosis."""
    replays = [each for each in diagnosis.explanations if each.replay]
    traces = [(each.trace().encoding.ids, each.afterwards, each.fits_a_file) for each in replays]
    return diagnosis.to_dict(), DiagnosisViews(diagnosis).view(pages=9).to_json(), traces


def assert_same_diagnosis(choice, text, ids, others=()):
    subject = mismatch.Subject(choice, EncodeInput(text), others)
    expected = tokviz.diagnose(choice.tokenizer(), text, ids, others=[each.tokenizer() for each in others])
    assert shown(in_worker(mismatch.diagnosis, subject, ids, None)) == shown(expected)
    for answer in expected.predicted_ids[:1]:
        narrowed = in_worker(mismatch.diagnosis, subject, ids, None, answer)
        assert shown(narrowed) == shown(expected.narrowed(answer))
    return expected


@pytest.mark.parametrize("title", EXAMPLES)
def test_a_worked_example(title):
    choice, text = Choice(entry(EXAMPLES[title].sample)), EXAMPLES[title].text
    ids = faulty_ids(choice.tokenizer(), text, None, True, EXAMPLES[title].causes)
    assert assert_same_diagnosis(choice, text, ids).explanations


@pytest.mark.parametrize("name", marked("slow", *TINY))
def test_a_recorded_mismatch(name):
    case = TINY[name]
    assert_same_diagnosis(Choice(entry(DATA / "mismatch" / case["tokenizer"])), case["text"], case["ids"])


def test_a_diagnosis_with_truncation_and_with_another_vocabulary():
    truncated, other = Choice(entry("wordpiece"), {"truncation": TRUNCATION}), entry("unigram")
    assert assert_same_diagnosis(truncated, TEXT, tokviz.load("wordpiece").encode(TEXT).ids).explanations
    found = assert_same_diagnosis(truncated, TEXT, other.tokenizer().encode(TEXT).ids, (other,))
    assert found.explanations[0].causes == ("other-vocabulary",)


def test_ids_of_another_runtime():
    choice = Choice(entry("sentencepiece-bpe"))
    ids = choice.tokenizer().encode(TEXT, add_special_tokens=False).ids
    found = in_worker(mismatch.diagnosis, mismatch.Subject(choice, EncodeInput(TEXT)), ids, "tokenizers")
    assert shown(found) == shown(tokviz.diagnose(choice.tokenizer(), TEXT, ids, from_runtime="tokenizers"))


@pytest.mark.parametrize("sample", ["wordpiece", "unigram", "byte-bpe", "sentencepiece-bpe"])
def test_every_change_that_a_cause_tries_can_leave_a_worker(sample):
    start = Replay.of(tokenizer := tokviz.load(sample), EncodeInput(TEXT))
    given = GivenIds(tokenizer, np.append(start.ids[:1], start.ids))
    replays = [trial.replay for cause in CAUSES.values() for trial in cause.trials(start, given)]
    assert any(replay.overrides for replay in replays)
    for replay in replays:
        assert pickle.loads(Pickler.dumps((replay.edits, replay.overrides, replay.shift)))[0] == replay.edits


def test_an_edited_tokenizer_keeps_its_name_and_edits_and_shares_the_vocabulary():
    original = entry("wordpiece").tokenizer({"truncation": TRUNCATION, "normalizer": None}).renamed("mine")
    (copy,) = in_worker(list, [original])
    assert (copy.name, copy.to_json(), copy.is_edited) == ("mine", original.to_json(), True)
    assert copy.model is original.model


def test_check_and_repair():
    broken = entry("bpe-broken")
    found = [*in_worker(check.quick_rules, broken).findings, *in_worker(check.slow_rules, broken)]
    assert found and sorted(found, key=str) == sorted(tokviz.check("bpe-broken"), key=str)
    assert in_worker(check.repaired, broken, None) == tokviz.repair("bpe-broken", slow=False)


def test_a_golden_file():
    path, choice = ROOT / "sample_configs" / "golden" / "wordpiece-port.json", Choice(entry("wordpiece"))
    found = in_worker(mismatch.golden_run, choice, read_file(path), None, (), None)
    assert found.failed and found.to_dict() == tokviz.verify("wordpiece", path).to_dict()


def test_why_two_tokenizers_differ():
    a, b = Choice(entry("wordpiece")), Choice(entry("unigram"))
    expected = tokviz.diff(a.tokenizer(), b.tokenizer(), TEXT)
    assert in_worker(compare.reasons, a, b, Case(TEXT)).proof == proof_view(
        expected, Case(TEXT), expected.blame
    )
    assert in_worker(compare.counterexample, a, b).text == tokviz.diff("wordpiece", "unigram").counterexample


def test_a_corpus():
    path, names = ROOT / "sample_configs" / "languages.txt", ["wordpiece", "unigram"]
    found = in_worker(
        compare.corpus_stats, list(map(entry, names)), [Corpus(path.name, path.read_bytes())], None
    )
    assert stats_csv(found, max_length=9) == stats_csv(tokviz.stats(names, path), max_length=9)


def test_parity_and_its_error_for_a_file_that_does_not_load():
    texts, entries = ["Hello world", TEXT], [entry("sentencepiece-bpe"), entry("unigram")]
    found = in_worker(
        parity.on_corpora, entries, [Corpus("texts", json.dumps(texts).encode(), format="jsonl")]
    )
    assert found.view == parity_view(tokviz.parity(*(each.tokenizer() for each in entries), texts=texts))
    with pytest.raises(LoadError) as raised:
        in_worker(parity.on_texts, all_readings(entry("bpe-broken")), None)
    assert raised.value.name == "bpe-broken"


def test_vocabularies():
    a, b = entry(DATA / "mismatch" / "tiny" / "bytebpe_ignore_merges.json"), entry("sentencepiece-bpe")
    found = VocabularyComparison(
        **in_worker(vocabulary.overlap, a, b), tables=tuple(map(vocabulary.table_of, (a, b)))
    )
    expected = compare_vocabularies(a.tokenizer(), b.tokenizer())
    assert (found.summary(), found.id_map) == (expected.summary(), expected.id_map)
    reasons = {each.id: each.reason for each in unreachable_tokens(b.tokenizer())}
    assert reasons and in_worker(vocabulary.unreachable, b) == reasons
