"""The diagnosis of a text that another program decoded. The real libraries make the other side's text."""

import pytest
import tokenizers
from tokenizers.decoders import DecodeStream

import tokviz
from tests.support.cli import reference

TEXT = "Hello , unbelievable 東京 !"


def streamed(library, ids):
    stream = DecodeStream(skip_special_tokens=True)
    return "".join(stream.step(library, id) or "" for id in ids)


def without_cleanup(library, ids):
    library = tokenizers.Tokenizer.from_str(library.to_str())
    library.decoder = tokenizers.decoders.WordPiece(cleanup=False)
    return library.decode(ids)


@pytest.mark.parametrize(
    ("name", "other_side", "causes"),
    [
        ("byte-bpe", lambda lib, ids: "".join(lib.decode([id]) for id in ids), ["token-by-token"]),
        ("sentencepiece-bpe", lambda lib, ids: "".join(lib.decode([id]) for id in ids), ["token-by-token"]),
        ("wordpiece", lambda lib, ids: lib.decode(ids, skip_special_tokens=False), ["special-tokens-kept"]),
        ("wordpiece", without_cleanup, ["spaces-not-cleaned-up"]),
        ("byte-bpe", lambda lib, ids: " ".join(map(lib.id_to_token, ids)), ["no-decoder"]),
        (
            "unigram",
            lambda lib, ids: "".join(map(lib.id_to_token, ids)),
            ["no-decoder", "special-tokens-kept"],
        ),
        ("byte-bpe", lambda lib, ids: lib.decode(ids).encode().decode("latin-1"), ["wrong-encoding"]),
        (
            "byte-bpe",
            lambda lib, ids: lib.decode(ids).replace(" ,", ",").replace(" !", "!"),
            ["spaces-cleaned-up"],
        ),
        ("sentencepiece-bpe", lambda lib, ids: " " + lib.decode(ids), ["decoder-step-skipped"]),
    ],
)
def test_the_cause_comes_first(name, other_side, causes):
    ids = reference(name).encode(TEXT).ids
    diagnosis = tokviz.diagnose_decoded(name, ids, other_side(reference(name), ids))
    assert not diagnosis.matches and list(diagnosis.explanations[0].causes) == causes


def test_a_stream_that_ends_inside_a_character_and_a_dropped_byte_are_a_tie():
    ids = reference("byte-bpe").encode("a東").ids[:-1]
    diagnosis = tokviz.diagnose_decoded("byte-bpe", ids, streamed(reference("byte-bpe"), ids))
    assert {each.causes for each in diagnosis.explanations} == {
        ("invalid-bytes-dropped",),
        ("stream-not-flushed",),
    }


def test_skipped_special_tokens_are_a_cause_only_if_we_keep_them():
    ids = reference("wordpiece").encode("a cat").ids
    assert "Both sides skip" in tokviz.diagnose_decoded("wordpiece", ids, "a cat").notices[0]
    kept = tokviz.diagnose_decoded("wordpiece", ids, "a cat", skip_special_tokens=False)
    assert [each.causes for each in kept.explanations] == [("special-tokens-skipped",)]


@pytest.mark.parametrize("name", ["spm-model", "gguf", "tekken", "tiktoken-ranks"])
def test_other_runtimes(name):
    tok = tokviz.load(name)
    ids = tok.encode(TEXT).ids
    assert tokviz.diagnose_decoded(tok, ids, "".join(tok.decode([id]) for id in ids)).summary.count(
        "token-by-token"
    )


def test_an_unrelated_text_gets_no_cause_and_unknown_ids_get_a_notice():
    diagnosis = tokviz.diagnose_decoded("byte-bpe", [300, 999_999], "something else")
    assert not diagnosis.explanations and "id 999999" in diagnosis.notices[0]
    with pytest.raises(tokviz.TokvizError, match="not a text"):
        tokviz.diagnose_decoded("byte-bpe", [300], b"bytes")
