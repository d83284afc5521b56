"""Files that an editor or Windows has saved again give what the originals give."""

import json

import pytest
import tokenizers

import tokviz
from tokviz.formats.sources.samples import read_sample

TEXTS = ["Héllo, 東京 🤗", "", "two  spaces ", "the boat's 12.5 €"]

SAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "Notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 BE": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "no final newline": lambda text: text.removesuffix("\n").encode(),
    "blank lines at the end": lambda text: f"{text}\n \n\n".encode(),
}
FORMATTED = {
    "escaped, on one line": lambda text: json.dumps(json.loads(text), separators=(",", ":")).encode(),
    "sorted, with tabs": lambda text: json.dumps(json.loads(text), sort_keys=True, indent="\t").encode(),
}


def library(sample):
    return tokenizers.Tokenizer.from_buffer(read_sample(sample).data)


def golden_files(shape):
    ids = [library("byte-bpe").encode(text).ids for text in TEXTS]
    cases = [{"text": text, "ids": row} for text, row in zip(TEXTS, ids, strict=True)]
    return {
        "JSON": [json.dumps(cases, indent=2, ensure_ascii=False) + "\n"],
        "JSON Lines": ["".join(json.dumps(case, ensure_ascii=False) + "\n" for case in cases)],
        "llama.cpp": [
            "".join("".join(f" {id}" for id in row) + "\n" for row in ids),
            "".join(f"{text}\n__ggml_vocab_test__\n" for text in TEXTS),
        ],
        "one text a line": [json.dumps(ids) + "\n", "".join(f"{text}\n" for text in TEXTS)],
    }[shape]


@pytest.mark.parametrize("how", [*SAVED, *FORMATTED])
@pytest.mark.parametrize("sample", ["wordpiece", "byte-bpe", "sentencepiece-bpe", "unigram"])
def test_a_tokenizer_gives_the_librarys_ids(sample, how):
    tok = tokviz.load((SAVED | FORMATTED)[how](read_sample(sample).data.decode()))
    expected = library(sample).encode(" ".join(TEXTS))
    found = tok.encode(" ".join(TEXTS))
    assert (found.ids, found.offsets) == (expected.ids, expected.offsets)


@pytest.mark.slow
@pytest.mark.parametrize("how", SAVED)
@pytest.mark.parametrize("shape", ["JSON", "JSON Lines", "llama.cpp", "one text a line"])
def test_a_golden_file_still_matches(shape, how):
    result = tokviz.verify(tokviz.load("byte-bpe"), *map(SAVED[how], golden_files(shape)))
    assert [case.text for case in result.cases] == TEXTS
    assert result.matched == len(TEXTS)


@pytest.mark.parametrize("spell", [float, str])
def test_ids_may_be_written_as_pandas_and_javascript_write_them(spell):
    case = {"text": "a boat", "ids": list(map(spell, library("byte-bpe").encode("a boat").ids))}
    assert tokviz.verify(tokviz.load("byte-bpe"), json.dumps(case).encode()).matched == 1


@pytest.mark.parametrize("id", [1.5, "-1", "1e3", True, 1e300])
def test_what_is_no_id_is_not_made_into_one(id):
    with pytest.raises(tokviz.TokvizError, match=r"ids\[0\] is .* should be a whole number"):
        tokviz.verify(tokviz.load("byte-bpe"), json.dumps({"text": "a", "ids": [id]}).encode())


def test_a_legacy_encoding_is_refused_with_its_line():
    with pytest.raises(tokviz.TokvizError, match=r"line 2: byte 0xE9 .* Save the file as UTF-8"):
        tokviz.verify(tokviz.load("byte-bpe"), b"[[1], [2]]", "tea\ncafé au lait\n".encode("cp1252"))


def test_a_text_too_many_is_not_taken_for_a_blank_line():
    with pytest.raises(tokviz.TokvizError, match="3 texts for 1 cases"):
        tokviz.verify(tokviz.load("byte-bpe"), b"[[1]]", b"tea\n\ncoffee\n")
