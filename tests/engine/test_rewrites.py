"""Normal forms, lower case and the charsmap on sequences of characters, with their alignment."""

import base64
import json
import struct

import pytest
from tokenizers import PreTokenizedString, normalizers, pre_tokenizers

from tests.support import DATA, hub_file, sweeps
from tests.support.sweeps import call_for_format, charsmap, random_texts
from tests.support.tiers import marked
from tokviz import TokvizError
from tokviz.engine.stages.charsmap import Charsmap
from tokviz.engine.unicode import char_class, lowercase, normal_form

FORMS = ["NFC", "NFD", "NFKC", "NFKD"]
ALPHABETS = {
    "marks": "aeoAİΣ é ệǖᾷﬁ¨Å\u0301\u0302\u0308\u0323\u0316\u031b\u0334\u0344\u0345\u0340\u1df6ẛ東",
    "hangul": "가각ᄀ하ᅵᆧᆨᇂㄱㅏ㉮\u0301a",
    "indic and kana": "ୋୗೋෝཱཱིི\u0958क़かｶﾞ\u3099゛",
    "newer": "\U00011935\U00011930\U00011938\U0001611e\U0001611f\U00016121\U00016d63\U00016d67\U00016d68"
    "\U000113c2\U000113c5\U0001138b\U000113b8\U000105d2\u0307\u0323",
}
CLUSTERS = "ab \r\n\x01\0é\u0301\u0308\u200d\u200c\ufe0f©‼👩🏽🇩\u0600\u0d4eक्ि각가각ｶﾞﬁ½\u200b\xad"
ODD_MAP = {
    b"a": "",
    b"b": "xyz",
    b"\r": "",
    "é\u0301".encode(): "1",
    "©\u200d".encode(): "2345",
    b"\xe1": "h",
}
EVERY_FIRST_BYTE = {bytes([byte]): "x" for byte in range(1, 256)}


def library_rewrite(normalizer, text):
    """Return the new text and, for each of its characters, a position in the old text."""
    state = PreTokenizedString(text)
    state.normalize(normalizer.normalize)
    pre_tokenizers.FixedLength(1).pre_tokenize(state)
    splits = state.get_splits("original", "char")
    return "".join(char for char, _, _ in splits), [end - 1 for _, (_, end), _ in splits]


def with_positions(rewrite):
    text, index = rewrite
    return text, list(range(len(text))) if index is None else index.tolist()


def t5_charsmap():
    return json.loads(hub_file("t5-small").read_bytes())["normalizer"]["precompiled_charsmap"]


@pytest.fixture(params=[*marked("hub", "t5"), "odd", "every first byte"])
def encoded(request):
    made = {"odd": ODD_MAP, "every first byte": EVERY_FIRST_BYTE}
    return t5_charsmap() if request.param == "t5" else charsmap(made[request.param])


@pytest.mark.slow
@pytest.mark.parametrize("alphabet", ALPHABETS)
@pytest.mark.parametrize("form", FORMS)
def test_normal_forms_align_as_in_the_library(form, alphabet):
    normalizer = getattr(normalizers, form)()
    for text in random_texts(ALPHABETS[alphabet], 1500):
        assert with_positions(normal_form(text, form, "tokenizers-0.23")) == library_rewrite(
            normalizer, text
        ), ascii(text)


@pytest.mark.reference_env
@pytest.mark.parametrize("form", FORMS)
def test_normal_forms_of_format_2_equal_the_library(form):
    texts = ["|".join(random_texts(alphabet, 3000)) for alphabet in ALPHABETS.values()]
    assert call_for_format("2.0", sweeps.different_ids, {"normalizer": {"type": form}}, texts) == []


@pytest.mark.parametrize("format", ["1.0", *marked("reference_env", "2.0")])
def test_all_marks_are_ordered_as_in_the_library(format):
    chars = sweeps.plane(0) + sweeps.plane(1)
    marks = "".join(
        char for char in chars if char in char_class("added_word", "tokenizers-1.0") and not char.isalnum()
    )
    texts = ["a".join(random_texts(marks[:3000] + marks[-3000:], 20_000))]
    assert call_for_format(format, sweeps.different_ids, {"normalizer": {"type": "NFC"}}, texts) == []


def test_lower_case_aligns_as_in_the_library():
    for text in random_texts("aAİΣΟ ẞǅ𐐀東", 500):
        assert with_positions(lowercase(text, "tokenizers-0.23")) == library_rewrite(
            normalizers.Lowercase(), text
        )


@pytest.mark.slow
def test_a_charsmap_aligns_as_in_the_library(encoded):
    ours, theirs = Charsmap(encoded, "tokenizers-0.23"), normalizers.Precompiled(base64.b64decode(encoded))
    for text in random_texts(CLUSTERS, 4000):
        assert with_positions(ours.normalize(text)) == library_rewrite(theirs, text), ascii(text)


def test_a_charsmap_treats_every_pair_of_characters_as_the_library_does(encoded):
    ours, theirs = Charsmap(encoded, "tokenizers-0.23"), normalizers.Precompiled(base64.b64decode(encoded))
    for text in (f"東{first}{second}" for first in CLUSTERS for second in CLUSTERS):
        assert ours.normalize(text)[0] == theirs.normalize_str(text), ascii(text)


@pytest.mark.parametrize("format", ["1.0", *marked("reference_env", "2.0")])
def test_a_charsmap_finds_the_library_s_clusters_in_a_long_text(encoded, format):
    stages = {"normalizer": {"type": "Precompiled", "precompiled_charsmap": encoded}}
    texts = ["".join(random_texts(alphabet, 10_000)) for alphabet in (CLUSTERS, "©\u200d\u0301क्\u0600각")]
    assert call_for_format(format, sweeps.different_ids, stages, texts) == []


@pytest.mark.hub
def test_a_charsmap_that_matches_nothing_returns_the_same_text():
    text = "plain 東京 text"
    new, index = Charsmap(t5_charsmap(), "tokenizers-0.23").normalize(text)
    assert new is text
    assert index is None


@pytest.mark.parametrize(
    ("encoded", "cause"),
    [
        ("", "not a whole charsmap"),
        ("not base64!", "not base64"),
        ("AAAAAB==", "not base64"),
        ("é", "not base64"),
        (base64.b64encode(b"\xff\xff\xff\xff1234").decode(), "needs at least 4,294,967,296"),
        (base64.b64encode(b"\0\0\0\0\xff").decode(), "not UTF-8"),
        (
            json.loads((DATA / "faulty/charsmap-text.json").read_bytes())["normalizer"][
                "precompiled_charsmap"
            ],
            "",
        ),
    ],
)
def test_an_invalid_charsmap_is_refused(encoded, cause):
    with pytest.raises(TokvizError, match=f"{cause}.*copy the charsmap again"):
        Charsmap(encoded, "tokenizers-0.23")


def test_a_corrupt_trie_is_an_error_when_it_is_used():
    cut_short = Charsmap(base64.b64encode(struct.pack("<II", 4, 256 << 10)).decode(), "tokenizers-0.23")
    with pytest.raises(TokvizError, match='corrupt where it looks up "a"'):
        cut_short.normalize("a")


def test_a_charsmap_cannot_blow_a_text_up():
    with pytest.raises(TokvizError, match="characters longer"):
        Charsmap(charsmap({b"a": "x" * 1000}), "tokenizers-0.23").normalize("a" * 10_000)
