"""Golden files in every shape, and the ones that tokviz writes."""

import json

import pytest
import tokenizers

import tokviz
from tests.support import DATA, ROOT, hub_file, outside_file
from tokviz import TokvizError

WORDPIECE = ROOT / "sample_configs" / "wordpiece.json"
LIBRARY = tokenizers.Tokenizer.from_file(str(WORDPIECE))
TEXTS = ["Héllo 🤗 world", "The ferry leaves."]
WITH, WITHOUT = (
    [LIBRARY.encode(text, add_special_tokens=special) for text in TEXTS] for special in (True, False)
)
CASES = [{"text": text, "ids": encoding.ids} for text, encoding in zip(TEXTS, WITH, strict=True)]


def verify(golden, texts=None, **options):
    data = golden if isinstance(golden, bytes) else json.dumps(golden, indent=1).encode()
    return tokviz.verify(tokviz.load(WORDPIECE), data, texts, **options)


def counts(result):
    return result.total, result.matched, result.explained


@pytest.mark.hub
def test_the_modernbert_cases_match_from_their_words():
    result = tokviz.verify(
        tokviz.load(hub_file("ModernBERT-base")), DATA / "starter" / "modernbert-cases.txt"
    )
    assert counts(result) == (5, 5, 0)
    assert any(
        '"text" gives 1/5, because the ids were made from pre-split words' in note for note in result.notes
    )


@pytest.mark.hub
def test_the_bert_lists_with_and_without_their_texts():
    tok, golden = tokviz.load(hub_file("bert-base-uncased")), DATA / "starter" / "bert-token-ids.txt"
    alone = tokviz.verify(tok, golden)
    assert (alone.total, alone.matched, alone.failed) == (40, 0, 0)
    assert alone.cases[0].message == "[CLS] hello, world! [SEP]"
    assert any("For 20 texts" in note and "agree under the template" in note for note in alone.notes)
    assert counts(tokviz.verify(tok, golden, outside_file("fixtures/bert-token-ids.strings.json"))) == (
        40,
        40,
        0,
    )


@pytest.mark.hub
@pytest.mark.parametrize(
    ("file", "model", "expected", "said"),
    [
        ("ggml-vocab-gpt-2.gguf.out", "gpt2", (46, 46, 0), "adds none"),
        ("ggml-vocab-gpt-2.gguf.inp", "gpt2", (46, 46, 0), "adds none"),
        ("swift-bert.json", "bert-base-uncased", (1, 1, 0), "run with them"),
        ("moonbit-bert.json", "bert-base-uncased", (3, 3, 0), "run with them"),
        ("php-wordpiece.json", "bert-base-uncased", (44, 44, 0), "run without them"),
        ("fib-t5-small.json", "t5-small", (37, 35, 2), "run with them"),
    ],
)
def test_published_files(file, model, expected, said):
    result = tokviz.verify(tokviz.load(hub_file(model)), outside_file(f"fixtures/{file}"))
    assert counts(result) == expected
    assert said in " ".join(result.notes)


@pytest.mark.parametrize(
    "golden",
    [
        CASES,
        *({key: CASES, "about": "x"} for key in ("cases", "test_cases", "datasets")),
        {"my-model": CASES},
        {"my-model": {"cases": CASES}},
        "\r\n".join(map(json.dumps, CASES)).encode("utf-16"),
        [{"input": case["text"], "expected": {"input_ids": case["ids"]}} for case in CASES],
        [{"input": case["text"], "encoded": case["ids"]} for case in CASES],
        {"texts": TEXTS, "token_ids": [case["ids"] for case in CASES]},
        {
            "text": TEXTS[0],
            "ids_with_special": WITH[0].ids,
            "ids_no_special": WITHOUT[0].ids,
            "offsets": WITHOUT[0].offsets,
        },
        [
            {"text": text, "ids": a.ids, "tokens": b.tokens}
            for text, a, b in zip(TEXTS, WITH, WITHOUT, strict=True)
        ],
    ],
)
def test_shapes(golden):
    assert counts(verify(golden)) == (2, 2, 0)


@pytest.mark.parametrize(
    "texts",
    [
        TEXTS,
        json.dumps({"texts": TEXTS}).encode("utf-8-sig"),
        "\r\n".join([*TEXTS, ""]).encode(),
        "".join(f"{text}\r\n__ggml_vocab_test__\r\n" for text in TEXTS).encode(),
    ],
)
def test_texts_in_a_second_file(texts):
    lines = "".join(f" {' '.join(map(str, encoding.ids))}\r\n" for encoding in WITHOUT)
    assert counts(verify(f"{lines}\r\n".encode(), texts)) == (2, 2, 0)


def test_a_pair_with_every_field():
    encoding = LIBRARY.encode(*TEXTS)
    names = ("ids", "tokens", "offsets", "word_ids", "type_ids", "attention_mask", "special_tokens_mask")
    case = {"text": TEXTS[0], "text_pair": TEXTS[1]} | {name: getattr(encoding, name) for name in names}
    assert verify(case).matched == 1
    for name in names[1:]:
        [result] = verify(case | {name: [*case[name][:-1], 7]}).cases
        assert result.status == "fail"
        assert f"{name}[{len(encoding) - 1}] is 7" in result.message


@pytest.mark.parametrize(
    ("codec", "size", "cause"), [("utf-8", 1, "offsets-in-bytes"), ("utf-16-le", 2, "offsets-in-utf16")]
)
def test_offsets_in_other_units_are_explained(codec, size, cause):
    offsets = [[len(TEXTS[0][:at].encode(codec)) // size for at in span] for span in WITH[0].offsets]
    assert verify(CASES[0] | {"offsets": offsets}).groups == {cause: 1}


def test_special_tokens_are_decided_for_the_list_as_a_whole():
    result = verify([*CASES, {"text": TEXTS[0], "ids": WITHOUT[0].ids}])
    assert (result.matched, result.groups) == (2, {"special-tokens-omitted": 1})


@pytest.mark.slow
def test_failures_are_grouped_by_cause():
    result = tokviz.verify("wordpiece", ROOT / "sample_configs" / "golden" / "wordpiece-port.json")
    assert result.groups == {"strip-accents": 2, "cjk-split": 1, "cjk-split + strip-accents": 1}


def test_lists_that_disagree_under_the_template_fail():
    result = verify({"encode_with_special": [WITH[0].ids[:-1]], "encode_no_special": [WITHOUT[0].ids]})
    assert [case.status for case in result.cases] == ["fail", "decoded"]


def test_a_file_with_several_models_needs_a_choice():
    golden = {"one": CASES, "two": CASES[:1]}
    with pytest.raises(TokvizError, match=r'\["one", "two"\]. Choose one'):
        verify(golden)
    assert verify(golden, model="two").total == 1


@pytest.mark.parametrize(
    ("golden", "texts", "message"),
    [
        ({"samples": [{"prompt": "a", "out": [1]}]}, None, r'keys found are \["samples", "prompt", "out"\]'),
        ([{"text": "a", "ids": [1, "two"]}], None, r'\[0\].ids\[1\] is "two"'),
        ([CASES[0], {"text": "a"}], None, r"\[1\] has no list of ids"),
        ([], None, "It has no cases"),
        (TEXTS, None, "list of texts without ids"),
        (WORDPIECE.read_bytes(), None, "this is a tokenizer"),
        ([[1], [2]], ["a"], "1 texts for 2 cases"),
        ({"format": "tokviz-golden", "version": 2, "cases": CASES}, None, "Update tokviz"),
        (b"1 2\n3 x\n", ["a", "b"], "line 2"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(golden, texts, message):
    with pytest.raises(TokvizError, match=message):
        verify(golden, texts)


@pytest.mark.hub
@pytest.mark.parametrize("name", ["roberta-base", "t5-small", "all-MiniLM-L6-v2"])
def test_an_export_contains_the_librarys_ids_and_passes(name):
    text, library = tokviz.golden_file(hub_file(name)), tokenizers.Tokenizer.from_file(str(hub_file(name)))
    for case in json.loads(text)["cases"]:
        expected = library.encode(
            case["text"], case.get("text_pair"), add_special_tokens=case["add_special_tokens"]
        )
        assert (case["ids"], list(map(tuple, case["offsets"]))) == (expected.ids, expected.offsets)
    result = tokviz.verify(hub_file(name), text.encode())
    assert result.matched == result.total > 40


@pytest.mark.hub
def test_an_export_in_golden_format_1_still_opens():
    stored = (
        b'{"format": "tokviz-golden", "version": 1, "tokenizer": "bert", '
        b'"offset_unit": "code points", "cases": [\n{"text": "a", '
        b'"add_special_tokens": true, "ids": [101, 1037, 102], "tokens": ["[CLS]", "a", "[SEP]"], '
        b'"offsets": [[0, 0], [0, 1], [0, 0]], "word_ids": [null, 0, null], "type_ids": [0, 0, 0], '
        b'"attention_mask": [1, 1, 1], "special_tokens_mask": [1, 0, 1], "decoded": "[CLS] a [SEP]"}\n]}\n'
    )
    result = tokviz.verify(hub_file("bert-base-uncased"), stored)
    assert (result.matched, result.notes) == (1, ())


@pytest.mark.parametrize("key", ["prompt", "sentence", "Text", "input_text", "inputText", "content"])
@pytest.mark.parametrize("ids_key", ["ids", "tokens", "InputIDs", "expected"])
def test_other_usual_keys_are_read_and_compared(key, ids_key):
    result = verify([{key: TEXTS[0], ids_key: WITH[0].ids}, {key: "The boat", ids_key: [5, 6, 7]}])
    assert [case.status for case in result.cases] == ["pass", "fail"]


@pytest.mark.parametrize(("first", "second"), [("text", "pair"), ("sentence1", "sentence2")])
def test_the_second_text_of_a_pair_is_used(first, second):
    pair = {first: TEXTS[0], second: TEXTS[1]}
    result = verify([pair | {"ids": LIBRARY.encode(*TEXTS).ids}, pair | {"ids": WITH[0].ids}])
    assert [case.status for case in result.cases] == ["pass", "fail"]


@pytest.mark.parametrize(
    ("golden", "key"),
    [
        ([{"utterance": "The boat", "ids": [5, 6, 7]}], "utterance"),
        ([{"name": "The boat", "ids": [5, 6, 7]}], "name"),
        ([{"request": {"body": "The boat"}, "ids": [5, 6, 7]}], "body"),
        ([CASES[0], {"txet": "The boat", "ids": [5, 6, 7]}], "txet"),
        ([CASES[0] | {"context": "The boat"}], "context"),
        ([CASES[0] | {"prompt": "The boat"}], "prompt"),
        ({"phrases": ["The boat"], "ids": [[5, 6, 7]]}, "phrases"),
        ({"text": TEXTS[:1], "answers": ["The boat"], "ids": [WITH[0].ids]}, "answers"),
        ({"texts": ["The boat"], "cases": [[5, 6, 7]]}, "texts"),
        ({"prompt": "The boat", "outputs": [{"ids": [5, 6]}, {"ids": [7]}]}, "prompt"),
        ({"The boat": {"ids": [5, 6, 7]}}, "The boat"),
    ],
)
def test_strings_are_ignored_only_if_the_user_says_so(golden, key):
    with pytest.raises(TokvizError, match=f'strings under "{key}" that would not be checked'):
        verify(golden)
    assert f'["{key}"] were ignored' in " ".join(verify(golden, ignore=[key]).notes)


def test_names_and_comments_beside_a_text_are_accepted():
    about = {"name": "emoji", "description": "A face", "lang": "en", "_anything": "x", "model": "bert"}
    assert verify([CASES[0] | about]).matched == 1


@pytest.mark.parametrize(
    ("fields", "failed"),
    [
        ({"tokens": WITH[1].tokens}, 0),
        ({"tokens": WITHOUT[1].tokens, "decoded": LIBRARY.decode(WITH[1].ids)}, 0),
        ({"tokens": ["the", "boat"]}, 1),
        ({"decoded": "the boat"}, 1),
    ],
)
def test_ids_without_a_text_are_compared_with_their_tokens_and_decoded_text(fields, failed):
    assert verify([{"ids": WITH[1].ids, **fields}]).failed == failed


def test_a_file_that_was_exported_from_another_tokenizer_says_so():
    tok = tokviz.load("wordpiece")
    exported = json.loads(tokviz.golden_file(tok))
    exported["cases"] = [case for case in exported["cases"] if case["text"] == "a"]

    def first_note(other, **changes):
        return "".join(tokviz.verify(other, json.dumps(exported | changes).encode()).notes[:1])

    assert 'exported from "wordpiece"' in first_note(tok.edit("post_processor", None))
    assert 'names the tokenizer "wordpiece"' in first_note("unigram", tokenizer_sha256=None)
    wrong_ids = [{"text": "a", "ids": [5], "add_special_tokens": False}]
    assert "right tokenizer" not in first_note(tok.renamed("a copy"), cases=wrong_ids)
