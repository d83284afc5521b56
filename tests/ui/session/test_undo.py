import pytest

from tokviz.ui.session import undo
from tokviz.ui.session.startup import starting_workspace


@pytest.fixture
def space():
    return starting_workspace()[0]


def replace(space, **fields):
    with undo.replacing(space):
        for name, value in fields.items():
            setattr(space, name, value)


def test_replacing_only_defaults_and_examples_needs_no_message(space):
    replace(space, text="first example", a="unigram")
    replace(space, text="second example")
    assert undo.latest(space) is None


def test_one_undo_goes_back_past_several_examples_and_leaves_later_work(space):
    space.text, space.edits = "mine", {"decoder": None}
    replace(space, text="first example", edits={})
    replace(space, text="second example", a="unigram")
    space.texts["decode"] = "[1, 2]"
    assert undo.describe(undo.latest(space)) == 'Your text "mine" was replaced.'
    undo.undo(space)
    assert (space.text, space.a, space.edits) == ("mine", "wordpiece", {"decoder": None})
    assert space.texts == {"decode": "[1, 2]"}
    assert undo.latest(space) is None


def test_each_of_the_visitors_texts_can_be_brought_back(space):
    for text in ("older", "newer"):
        space.text = text
        replace(space, text="example")
    undo.undo(space)
    assert space.text == "newer"
    undo.undo(space)
    assert space.text == "older"
    undo.undo(space)  # that undo replaced "newer"
    assert space.text == "newer"


def test_nested_blocks_are_one_step(space):
    space.text, space.texts["ids"] = "mine", "[1]"
    with undo.replacing(space):
        space.texts["ids"] = "[2]"
        replace(space, text="example")
    assert len(space.replacements) == 1
    undo.undo(space)
    assert (space.text, space.texts) == ("mine", {"ids": "[1]"})
