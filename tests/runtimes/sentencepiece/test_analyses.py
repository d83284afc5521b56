"""Every analysis works on SentencePiece's models, and says only what is true of them."""

import pytest
import sentencepiece

import tokviz
from tests.support.sentencepiece_models import SENTENCES, Piece, changed, generated_texts, trained
from tokviz.analysis.reachability.search import unreachable_tokens
from tokviz.analysis.what_if import MERGES, apply_edits

TEXT = "the  lower <s> fox Ωω"


@pytest.fixture(scope="module", params=["unigram", "bpe", "word", "char"])
def data(request):
    return trained(request.param, user_defined_symbols="<sep>")


@pytest.mark.slow
def test_every_result_can_be_drawn(data):
    tok = tokviz.load(data)
    ids, trace = tok.encode(TEXT).ids, tok.trace(TEXT)
    results = [
        trace,
        tok.explain(trace.words[0]),
        tokviz.why_not_one_token(tok, "lower"),
        tokviz.compare(tok, "unigram", TEXT),
        tokviz.diff(tok, trained("bpe", byte_fallback=True)),
        tokviz.diagnose(tok, TEXT, [*ids[:1], 9, 9, *ids[2:]]),
        tokviz.vocabulary(tok).card(9),
    ]
    assert all("tokviz" in result._repr_html_() for result in results)
    assert [f.code for f in tokviz.check(data) if f.severity != "note" or f.code == "one-word"] == []


def test_the_exported_json_gives_the_same_ids(data):
    with pytest.warns(UserWarning, match="sentencepiece"):
        again = tokviz.load(tokviz.load(data).to_json().encode())
    real = sentencepiece.SentencePieceProcessor(model_proto=data)
    assert [again.encode(text).ids for text in generated_texts(10)] == real.encode(generated_texts(10))


def test_no_piece_that_sentencepiece_gives_is_called_unreachable(data):
    def mark_unused(proto):
        proto.pieces[12].type = Piece.UNUSED

    data = changed(data, mark_unused)
    real = sentencepiece.SentencePieceProcessor(model_proto=data)
    texts = [*SENTENCES, *generated_texts(200), *map(real.id_to_piece, range(real.vocab_size()))]
    unreachable = {reach.id: reach.reason for reach in unreachable_tokens(tokviz.load(data))}
    assert unreachable[12] == "It is marked as unused."
    assert unreachable.keys().isdisjoint(id for ids in real.encode(texts) for id in ids)


@pytest.mark.parametrize(
    ("suffix", "words"), [(False, ["the", "  lazy", " dog"]), (True, ["the  ", "lazy ", "dog"])]
)
def test_a_word_starts_at_each_run_of_spaces(suffix, words):
    data = trained("bpe", treat_whitespace_as_suffix=suffix, remove_extra_whitespaces=False)
    encoding, spans = tokviz.load(data).encode("".join(words)), {}
    for word, (start, end) in zip(encoding.word_ids, encoding.offsets, strict=True):
        spans[word] = spans.get(word, (start,))[0], end
    assert {word: "".join(words)[a:b] for word, (a, b) in spans.items()} == dict(enumerate(words))


def test_keeping_the_first_merges_equals_removing_the_other_pieces():
    def keep_ten(proto):
        for piece in [piece for piece in proto.pieces if piece.type == Piece.NORMAL and len(piece.piece) > 1][
            10:
        ]:
            piece.type = Piece.CONTROL

    real = sentencepiece.SentencePieceProcessor(model_proto=changed(trained("bpe"), keep_ten))
    edited = apply_edits(tokviz.load(trained("bpe")), {MERGES: 10})
    assert [edited.encode(text).ids for text in SENTENCES] == real.encode(SENTENCES)


def test_the_explanation_says_why_a_control_piece_did_not_match():
    tok = tokviz.load(trained("bpe"))
    assert 'ordinary text here: "<s>"' in tok.explain(tok.trace(TEXT).words[0]).notes[-1]


def test_a_second_opinion_asks_sentencepiece():
    tok = tokviz.load(trained("bpe"))
    opinion = tokviz.second_opinion(tok, TEXT)
    assert opinion.summary == f"The ids are confirmed by sentencepiece {sentencepiece.__version__}."
    with pytest.raises(tokviz.TokvizError, match="original"):
        tokviz.second_opinion(tok.edit("normalizer", None), TEXT)
