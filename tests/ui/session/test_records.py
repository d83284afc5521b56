from typing import Annotated

from tokviz.ui.session.records import PRIVATE, PageState, Records


class Example(PageState, key="example"):
    rows: int = 5
    title: str = ""
    secret: Annotated[str, PRIVATE] = ""


def test_an_invalid_field_is_named_once_and_the_other_fields_are_read():
    records = Records()
    records.put("example", {"rows": "many", "title": "kept", "from a later release": 1})
    assert records.get(Example) == (Example(title="kept"), ["rows"])
    assert records.get(Example)[1] == []


def test_a_link_neither_contains_nor_sets_a_private_field():
    records = Records()
    records.put("example", {"rows": 9, "title": "mine", "secret": "mine"})
    assert records.get(Example)[0].for_link() == {"rows": 9, "title": "mine"}
    records.put_linked("example", {"rows": 7, "secret": "theirs"})
    assert records.get(Example)[0] == Example(rows=7, secret="mine")


def test_the_record_of_a_page_that_was_not_opened_is_kept():
    records = Records()
    records.put("chat", {"turns": 3})
    assert records.dump() == {"chat": {"turns": 3}}
