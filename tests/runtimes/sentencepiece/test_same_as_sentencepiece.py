"""The sentencepiece runtime gives the ids and the text of the real library."""

import random

import pytest
import sentencepiece

import tokviz
from tests.support.sentencepiece_models import Piece, assert_same, changed, generated_texts, trained
from tests.support.sweeps import plane
from tests.support.tiers import marked
from tokviz.formats.sources.samples import read_sample

TYPES = ["unigram", "bpe", "word", "char"]
SYMBOLS = {"user_defined_symbols": "<sep>,Ｘ,a  b,...,er", "control_symbols": "<ctl>,§"}


@pytest.fixture(scope="module")
def sample():
    return read_sample("spm-model").data


def with_flags(data, flags):
    """Return the model with the four whitespace options set from the bits of `flags`."""

    def change(proto):
        spec = proto.normalizer_spec
        spec.add_dummy_prefix, spec.remove_extra_whitespaces = bool(flags & 1), bool(flags & 2)
        spec.escape_whitespaces, proto.trainer_spec.treat_whitespace_as_suffix = (
            bool(flags & 4),
            bool(flags & 8),
        )

    return changed(data, change)


@pytest.mark.parametrize("model_type", TYPES)
@pytest.mark.parametrize(
    "options",
    [
        SYMBOLS,
        {"byte_fallback": True},
        {"treat_whitespace_as_suffix": True, "unk_surface": "▁?"},
        {"unk_surface": ""},
    ],
    ids=["symbols", "byte_fallback", "suffix", "empty_surface"],
)
def test_each_type_of_model(model_type, options):
    assert_same(trained(model_type, **options), generated_texts(40))


@pytest.mark.parametrize("flags", range(16))
def test_every_combination_of_the_whitespace_options(sample, flags):
    def add_pieces(proto):
        proto.pieces.extend(Piece(piece=text, type=Piece.USER_DEFINED) for text in ("Ｘ", "a  b"))

    blanks = ["", " ", "  ", "\x01", " \x01 ", "▁", " ▁ ", "\u3000", "a ▁ ", "¨ ¨", " ¨", "a  b  c"]
    assert_same(with_flags(changed(sample, add_pieces), flags), blanks + generated_texts(20, flags))


@pytest.mark.parametrize("rule", marked("slow", "nfkc", "nmt_nfkc", "nfkc_cf", "nmt_nfkc_cf"))
def test_each_normalization_rule(rule):
    data = trained("bpe", normalization_rule_name=rule, byte_fallback=True, **SYMBOLS)
    assert_same(data, [*generated_texts(200), plane(0)[:0x3400]])


def test_custom_rules_take_the_longest_key_and_a_denormalizer_runs_last(tmp_path):
    rules, back = tmp_path / "rules.tsv", tmp_path / "back.tsv"
    rules.write_text("74\t54\n74 68\t58\n74 68 65\t59 20 20 59\n6F\t\n20 61\t20\n")
    back.write_text("54\t74\n59 20\t74 68 65\n20 20\t5F\n")
    data = trained("unigram", normalization_rule_tsv=str(rules), denormalization_rule_tsv=str(back))
    assert tokviz.load(data).trace("the").steps[-1].component == "Denormalizer"
    assert_same(data, generated_texts(60))

    def switch_on(proto):
        spec = proto.denormalizer_spec
        spec.add_dummy_prefix = spec.remove_extra_whitespaces = spec.escape_whitespaces = True

    assert_same(changed(data, switch_on), generated_texts(30))


@pytest.mark.parametrize("model_type", TYPES)
@pytest.mark.parametrize("seed", [0, 1, *marked("slow", *range(2, 12))])
def test_models_with_random_types_and_tied_scores(model_type, seed):
    rng = random.Random(seed)

    def scramble(proto):
        for piece in (piece for piece in proto.pieces if piece.type == Piece.NORMAL):
            piece.score = rng.choice([piece.score, 0.0, -0.0, -1.1, -2.2, -3.3, 1.5, -30_000.1])
            piece.type = rng.choice([*[Piece.NORMAL] * 12, Piece.UNUSED, Piece.UNUSED, Piece.CONTROL])
            if rng.random() < 0.03:
                piece.type = Piece.USER_DEFINED
        proto.pieces.extend(Piece(piece=text, score=-2) for text in ("Ωa", "ΩΩ", "e▁t", "語▁"))

    data = changed(trained(model_type, byte_fallback=bool(seed % 2)), scramble)
    texts = generated_texts(30, seed, longest=40)
    assert_same(data, texts)
    tok = tokviz.load(data)
    for word in (word for text in texts[:8] for word in tok.trace(text).words):
        assert "tokviz" in tok.explain(word)._repr_html_()


def test_a_tie_in_unigram_depends_on_the_text_before_it():
    def add_digits(proto):
        proto.pieces.extend([Piece(piece="5", score=-9.13), Piece(piece="55", score=-7.77)])

    data = changed(trained("unigram"), add_digits)
    real = sentencepiece.SentencePieceProcessor(model_proto=data)
    texts = ["the fox " * count + "555" for count in range(40)]
    assert {real.encode(text, return_type=str)[-1] for text in texts} == {"5", "55"}
    assert_same(data, [*texts, "the lazy 555 fox 55555 " * 4000])


def test_offsets_cover_the_same_text_as_those_of_sentencepiece(sample):
    tok, real = tokviz.load(sample), sentencepiece.SentencePieceProcessor(model_proto=sample)
    for text in ("  Hello   wide world", "東京 is e\u0301 ｆｏｘ<sep>", "Ωx"):
        assert tok.encode(text).offsets == real.encode(text, return_type="offset_mapping")["offsets"]


@pytest.mark.parametrize("step", [331, *marked("slow", 1)])
def test_a_sweep_of_code_points(sample, step):
    def with_bytes(proto):
        proto.trainer_spec.byte_fallback = True
        proto.pieces.extend(Piece(piece=f"<0x{byte:02X}>", type=Piece.BYTE) for byte in range(256))

    planes = [plane(0)[::step], plane(1)[::step], plane(2)[:: 20 * step], plane(14)[:: 20 * step]]
    assert_same(changed(sample, with_bytes), [*planes, "\u0301".join(plane(0)[:0x2200:step])])
