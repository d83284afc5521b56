"""Published tokenizers give exactly what the library gives."""

import json

import pytest
import tokenizers

import tokviz
from tests.support import DATA, HUB_IDS, hub_file, outside_file
from tests.support.reference import (
    TEXTS,
    ask_tokenizers_1,
    assert_same_as_tokenizers_1,
    assert_same_encoding,
    assert_same_steps,
    attempt,
)
from tests.support.tiers import marked

LOADABLE = [
    *("bora", "clip", "dna", "falcon", "latex", "longcat-split", "midi", "minimal-unigram", "nmt"),
    *("phi3", "protein", "split-bytelevel", "sqlpilot", "tts", "unk-not-in-vocab"),
]
REFUSED = {
    "absent-merge-token": "model.merges[",
    "merges-as-object": "model.merges",
    "mini-llama": "added_tokens[0].single_word",
    "safe-extra-keys": "format 1.0 has no such key",
}


@pytest.fixture(scope="module", params=[*marked("hub", *HUB_IDS), *marked("outside_data", *LOADABLE)])
def path(request):
    return (
        hub_file(request.param) if "/" in request.param else outside_file(f"tokenizers/{request.param}.json")
    )


@pytest.fixture(scope="module")
def both(path):
    return tokviz.load(path), tokenizers.Tokenizer.from_file(str(path))


def test_single_texts_pairs_and_pre_split_words(both):
    for text, other in zip(TEXTS, TEXTS[3:] + TEXTS[:3], strict=True):
        assert_same_encoding(*both, text)
        assert_same_encoding(*both, text, other, add_special_tokens=len(text) % 2 == 0)
        assert_same_encoding(*both, text.split(" "), other.split())


def test_the_vocabulary(both):
    tok, library = both
    assert tok.vocab_size == library.get_vocab_size()
    assert all(tok.token_to_id(token) == id for token, id in library.get_vocab().items())
    ids = range(tok.vocab_size + 2)
    assert list(map(tok.id_to_token, ids)) == list(map(library.id_to_token, ids))


def test_text_made_of_the_whole_vocabulary(both):
    tok, library = both
    ids = list(range(0, tok.vocab_size, max(tok.vocab_size // 5000, 1)))
    text = library.decode(ids, skip_special_tokens=False)
    assert tok.decode(ids, skip_special_tokens=False) == text
    assert_same_encoding(tok, library, text)


def test_each_step_has_the_librarys_pieces(both):
    tok, library = both
    assert_same_steps(tok, " ".join(text for text in TEXTS[:-1] if attempt(lambda t=text: library.encode(t))))


@pytest.mark.reference_env
def test_the_file_as_tokenizers_1_saves_it(path):
    inputs = [(text, None, True) for text in TEXTS] + [
        (TEXTS[3], TEXTS[12], special) for special in (True, False)
    ]
    [answer] = ask_tokenizers_1([(path.read_text(), inputs)])
    if answer is None:
        assert path.stem == "unk-not-in-vocab", (
            "tokenizers 1.0 refuses only a file whose unknown token is absent"
        )
    else:
        assert_same_as_tokenizers_1(tokviz.load(answer["saved"].encode()), inputs, answer["results"])


@pytest.mark.outside_data
@pytest.mark.parametrize("name", REFUSED)
def test_a_refused_file_is_refused_at_the_right_place(name):
    with pytest.raises(tokviz.TokvizError) as error:
        tokviz.load(outside_file(f"tokenizers/{name}.json"))
    assert REFUSED[name] in str(error.value)


@pytest.mark.hub
def test_the_modernbert_golden_cases():
    tok = tokviz.load(hub_file("ModernBERT-base"))
    cases = json.loads((DATA / "starter" / "modernbert-cases.txt").read_text())["cases"]
    assert len(cases) == 5
    for case in cases:
        encoding = tok.encode(case["words"])
        assert (encoding.ids, encoding.tokens) == (case["input_ids"], case["tokens"])
        assert [-1 if word is None else word for word in encoding.word_ids] == case["word_ids"]


@pytest.mark.outside_data
@pytest.mark.hub
def test_the_bert_golden_ids():
    tok = tokviz.load(hub_file("bert-base-uncased"))
    lists = json.loads((DATA / "starter" / "bert-token-ids.txt").read_text().split("\n", 1)[1])
    texts = json.loads(outside_file("fixtures/bert-token-ids.strings.json").read_text())
    assert len(texts) == 20
    assert [tok.encode(text).ids for text in texts] == lists["encode_with_special"]
    assert [tok.encode(text, add_special_tokens=False).ids for text in texts] == lists["encode_no_special"]
