"""Opening SentencePiece models: live objects, damaged files and real files."""

import lzma
import random

import pytest
import sentencepiece

import tokviz
from tests.support import outside_file, package_file
from tests.support.reference import TEXTS
from tests.support.sentencepiece_models import Piece, assert_same, changed, generated_texts, trained
from tests.support.sweeps import plane
from tokviz.errors import TokvizError
from tokviz.formats.sources.samples import read_sample
from tokviz.runtimes.load import open_source


@pytest.mark.parametrize("options", [{}, {"add_bos": True}, {"add_bos": True, "add_eos": True}])
def test_a_live_processor_keeps_its_options(options):
    real = sentencepiece.SentencePieceProcessor(model_proto=trained("bpe"), **options)
    tok = tokviz.load(real)
    assert (tok.runtime, tok.info.roles["eos_token"]) == ("sentencepiece", "</s>")
    assert [tok.encode(text).ids for text in ("the fox", "")] == real.encode(["the fox", ""])


def test_a_processor_without_a_model_is_refused():
    with pytest.raises(TokvizError, match="has no model"):
        tokviz.load(sentencepiece.SentencePieceProcessor())


def test_a_folder_with_two_models_names_the_one_that_is_read(tmp_path):
    (tmp_path / "source.spm").write_bytes(trained("bpe"))
    (tmp_path / "target.spm").write_bytes(trained("char"))
    tok = tokviz.load(tmp_path, runtime="sentencepiece")
    assert tok.model.type == "ScoreBPE" and "To read target.spm" in tok.notices[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda proto: proto.pieces.append(proto.pieces[9]), "listed twice"),
        (lambda proto: proto.pieces.add(piece=""), "is empty"),
        (lambda proto: proto.pieces.add(piece="a\0"), "null character"),
        (lambda proto: proto.pieces.add(piece="é" * 4000), "longer than 7,999 bytes"),
        (lambda proto: proto.pieces.add(piece="Ω", score=float("nan")), "not a finite number"),
        (lambda proto: proto.pieces.add(piece="Ω", type=Piece.UNKNOWN), "2 unknown pieces"),
        (lambda proto: proto.pieces.add(piece="<0x41>", type=Piece.BYTE), "byte pieces"),
        (lambda proto: setattr(proto.trainer_spec, "byte_fallback", True), "byte pieces"),
        (lambda proto: setattr(proto.normalizer_spec, "precompiled_charsmap", b"\xff" * 9), "character map"),
    ],
)
def test_what_sentencepiece_refuses_is_refused(change, message):
    data = changed(trained("unigram"), change)
    with pytest.raises(RuntimeError):
        sentencepiece.SentencePieceProcessor(model_proto=data)
    with pytest.raises(TokvizError, match=message):
        tokviz.load(data)


def test_odd_pieces_that_sentencepiece_accepts():
    def add(proto):
        proto.pieces.extend(
            [Piece(piece="\0"), Piece(piece="<s>", score=-1), Piece(piece="▁<unk>", score=-1)]
        )

    assert_same(changed(trained("unigram", byte_fallback=True), add), ["<s>", "a\0 <unk>", "<unk>"])


@pytest.mark.parametrize("model_type", ["unigram", "bpe"])
def test_a_damaged_file_gives_a_clear_error_or_the_ids_of_sentencepiece(model_type):
    rng, whole, refused = random.Random(0), trained(model_type), 0
    for _ in range(100):
        place = rng.randrange(len(whole))
        data = whole[:place] + rng.choice(
            [b"", rng.randbytes(1) + whole[place + 1 :], b"\n\xff\xff\xff\xff\x07"]
        )
        try:
            ids = tokviz.load(data).encode("the lazy dog").ids
        except TokvizError:
            refused += 1
        else:
            assert ids == sentencepiece.SentencePieceProcessor(model_proto=data).encode("the lazy dog")
    assert 50 < refused < 100


@pytest.mark.slow
def test_a_damaged_character_map_never_raises_another_error():
    rng, whole, text = random.Random(0), read_sample("spm-model").data, plane(0)[:0x400] + "ｆｏｘ"
    for _ in range(30):
        data = bytearray(whole)
        for _ in range(300):
            data[rng.randrange(40_000, len(data) - 100)] = rng.randrange(256)
        try:
            assert tokviz.load(bytes(data)).encode(text).ids
        except TokvizError as error:
            assert "again" in str(error)


def assert_real_model_works(data):
    assert_same(data, [*TEXTS, *generated_texts(150), plane(0)[::7], " ".join(TEXTS) * 25])
    assert not [f.code for f in tokviz.check(data, slow=False) if f.severity != "note"]


@pytest.mark.outside_data
@pytest.mark.parametrize("name", ["llama2", "nai-t5", "nmt-joint", "xlnet_base_cased"])
def test_real_models(name):
    assert_real_model_works(
        lzma.decompress(outside_file(f"models/sentencepiece/{name}.model.xz").read_bytes())
    )


@pytest.mark.outside_data
@pytest.mark.parametrize("name", ["tokenizer.model.v1", "mistral_instruct_tokenizer_240323.model.v3"])
def test_the_models_of_mistral(name):
    assert_real_model_works(package_file(f"wheels/mistral_common/data/{name}").read_bytes())


@pytest.mark.hub
@pytest.mark.parametrize("repo", ["google-t5/t5-small", "FacebookAI/xlm-roberta-base"])
def test_models_on_the_hub(repo):
    files = open_source(f"{repo}::sentencepiece").files
    data = next(data for name, data in files.items() if name.endswith(".model"))
    assert_same(data, [*TEXTS, *generated_texts(150), "a 77777", "\ufb01\u0301"])
