import copy

import pytest

from tokviz.errors import TokvizError
from tokviz.formats.json.patch import PathHistory, apply_patch, clear, insert, put, remove, rename, with_value

DOCUMENT = {"steps": ["a", "b", {"on": True}], "model": {"vocab": {"x": 0}}, "decoder": None}


@pytest.mark.parametrize(
    ("patch", "steps"),
    [
        ([remove(("steps", 0)), remove(("steps", 1))], [{"on": True}]),
        ([clear(("steps", 0)), put(("steps", 2, "on"), False)], ["b", {"on": False}]),
        ([clear(("steps", 2, "on"))], ["a", "b", {"on": None}]),
        ([insert(("steps", 1), "y"), put(("steps", 1), "z"), remove(("steps", 2))], ["a", "y", "z"]),
        ([remove(("steps", 0)), insert(("steps", 0), "y")], ["y", "b", {"on": True}]),
        ([put(("steps", 3), "y"), put(("steps", 4), "z")], ["a", "b", {"on": True}, "y", "z"]),
        ([put(("steps", 2), "y"), put(("steps", 2, "on"), False)], ["a", "b", "y"]),
        ([put(("steps", "on"), 1), put(("decoder", "type"), 1), remove(("absent", 0))], DOCUMENT["steps"]),
    ],
)
def test_all_paths_refer_to_the_unchanged_document(patch, steps):
    original = copy.deepcopy(DOCUMENT)
    patched = apply_patch(original, patch)
    assert patched == DOCUMENT | {"steps": steps}
    assert original == DOCUMENT
    assert patched["model"] is original["model"]


def test_a_renamed_key_keeps_its_position():
    assert list(apply_patch(DOCUMENT, [rename(("model",), "new")])) == ["steps", "new", "decoder"]


def test_edits_are_hashable_and_tell_true_from_one():
    assert len({put(("a",), value) for value in (1, 1.0, True, {"b": []}, {"b": []})}) == 4


def test_a_diff_shows_old_and_new_values():
    patch = [put(("steps", 0), 1), remove(("steps", 1)), insert(("steps", 2), 2), rename(("decoder",), "d")]
    assert [edit.with_old_value(DOCUMENT).diff() for edit in patch] == [
        ['- steps[0]: "a"', "+ steps[0]: 1"],
        ['- steps[1]: "b"'],
        ["+ steps[2]: 2"],
        ["- decoder: null", "+ d: null"],
    ]


def test_a_path_is_traced_back_through_removals_and_renames():
    history = PathHistory()
    history.record([remove(("steps", 0)), rename(("steps",), "list")])
    history.record([remove(("list", 0))])
    assert history.original(("list", 0, "on")) == ("steps", 2, "on")


def test_with_value_appends_and_removes():
    assert with_value(["a"], (1,), "b") == ["a", "b"]
    assert with_value(["a", "b"], (0,), None) == ["b"]


@pytest.mark.parametrize(
    ("keys", "problem"),
    [(("decoder", "type"), "decoder is null"), (("steps", 4), "steps has no 4"), (("a", "b"), 'has no "a"')],
)
def test_with_value_names_the_missing_parent(keys, problem):
    with pytest.raises(TokvizError, match=problem):
        with_value(DOCUMENT, keys, 1)
