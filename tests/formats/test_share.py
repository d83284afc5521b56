import tracemalloc

import pytest

from tests.released.stored import STORED, STORED_CODE
from tests.support.share import code_of, noise
from tokviz import limits
from tokviz.errors import LimitError, TokvizError
from tokviz.formats.share import Link, Place, Selection, pack, unpack


def test_a_stored_version_1_link_opens_whole():
    assert unpack(STORED_CODE).model_dump(mode="json", exclude_unset=True) == STORED


def test_what_is_packed_unpacks_the_same():
    link = unpack(STORED_CODE)
    assert unpack(pack(link)[0]) == link


@pytest.mark.parametrize("content", [{"options": {"truncation": None}}, {"text": ""}, {"token_id": 0}])
def test_off_and_empty_are_not_taken_for_absent(content):
    link = unpack(code_of({"page": "pipeline", **content}))
    assert unpack(pack(link)[0]) == link != Link(page="pipeline")


@pytest.mark.parametrize(
    "mailed", [f"{STORED_CODE}.", f"{STORED_CODE}>)", f"{STORED_CODE[:70]}\r\n {STORED_CODE[70:]}"]
)
def test_a_link_survives_mail(mailed):
    assert unpack(mailed) == unpack(STORED_CODE)


def test_a_field_added_later_is_ignored():
    assert unpack(code_of({"page": "learn", "colour": "red"})) == Link(page="learn")


@pytest.mark.parametrize(
    "text", [noise(30_000), "a" * limits.MAX_LINK_BYTES], ids=["packs badly", "packs well"]
)
def test_a_long_text_is_left_out_whole_and_the_rest_travels(text):
    views = {"pipeline": Place(step="model", selection=Selection(start=1, end=2))}
    code, held = pack(
        Link(page="pipeline", text=text, texts={"ids": "1 2"}, edits={"decoder": None}, views=views)
    )
    assert len(code) <= limits.MAX_LINK_CHARS
    rest = {"texts": {"ids": "1 2"}, "edits": {"decoder": None}, "views": {"pipeline": Place(step="model")}}
    assert unpack(code) == held == Link(page="pipeline", left_out=["text"], **rest)


def test_long_edits_are_left_out_and_a_short_text_stays():
    code, _ = pack(Link(page="pipeline", text="Hi", edits={"normalizer.content": noise(30_000)}))
    assert unpack(code) == Link(page="pipeline", text="Hi", left_out=["edits"])


def test_every_truncation_and_every_changed_character_is_noticed():
    for end in range(len(STORED_CODE)):
        with pytest.raises(TokvizError, match="damaged"):
            unpack(STORED_CODE[:end])
    for place in range(2, len(STORED_CODE) - 8):  # the last characters contain unused bits
        letter = "A" if STORED_CODE[place] != "A" else "B"
        with pytest.raises(TokvizError, match="damaged"):
            unpack(STORED_CODE[:place] + letter + STORED_CODE[place + 1 :])


def test_a_newer_version_asks_for_an_update():
    with pytest.raises(TokvizError, match=r"newer tokviz: its format is 2.*Update"):
        unpack("2.anything")


@pytest.mark.parametrize("kind", ["sample", "hub", "command line", "path"])
@pytest.mark.parametrize("name", ["/srv/tokenizer.json", "../tokenizer.json", "~/a", "file:///a", "C:\\a"])
def test_a_link_cannot_name_a_path(kind, name):
    with pytest.raises(TokvizError, match="not one that tokviz made"):
        unpack(code_of({"page": "check", "a": {"kind": kind, "name": name}}))


@pytest.mark.parametrize(
    "content",
    [
        b"[]",
        b"\xff",
        b'{"page": "a", "text": "\\ud800"}',
        b'{"page": "a", "edits": {"x": NaN}}',
        b'{"page": "a", "edits": {"x": 1e999}}',
        b'{"page": "a", "edits": {"x": ' + b"[" * 50_000 + b"]" * 50_000 + b"}}",
        {"page": 3},
        {"page": "a", "token_id": -1},
        {"page": "a", "options": {"truncation": {"max_length": "8"}}},
        {"page": "a", "options": {"padding": {**STORED["options"]["padding"], "strategy": {"Fixed": 10**9}}}},
        {"page": "a", "edits": {f"x{n}": n for n in range(limits.MAX_LINK_EDITS + 1)}},
    ],
    ids=lambda content: str(content)[:45],
)
def test_content_of_the_wrong_shape_is_refused(content):
    with pytest.raises(TokvizError, match="not one that tokviz made"):
        unpack(code_of(content))


def test_a_link_that_unpacks_to_megabytes_is_refused_before_it_has():
    code = code_of({"page": "pipeline", "text": "a" * 5_000_000})
    tracemalloc.start()
    try:
        with pytest.raises(LimitError, match="unpacks to more than"):
            unpack(code)
        assert tracemalloc.get_traced_memory()[1] < 1_000_000
    finally:
        tracemalloc.stop()


def test_an_overlong_link_is_refused():
    with pytest.raises(LimitError, match="limit is 8,000"):
        unpack(code_of({"page": "pipeline", "text": noise(30_000)}))
