"""Links that the Share button of tokviz 0.1.0 made, on every page and section, open whole."""

import json

import pytest

from tests.released.stored import FOLDER
from tests.support.apptest import open_link, share_link, shown_text, visit_of

LINKS = json.loads((FOLDER / "share-links-0.1.0.json").read_bytes())

# The control that shows each entry of a link's `choices` and `search`.
CONTROLS = {
    "merges": "Merges",
    "special-tokens": "Add special tokens",
    "padding": "Pad to a multiple of 4",
    "labelling": "What to label",
    "text": "Search",
    "ignore_case": "Ignore case",
}


def contains(whole, part):
    if not isinstance(part, dict):
        return whole == part
    return all(key in whole and contains(whole[key], value) for key, value in part.items())


@pytest.mark.parametrize("name", LINKS)
def test_a_link_shows_everything_that_it_stored(name):
    stored = dict(LINKS[name]["content"])
    at = open_link(LINKS[name]["code"])
    assert "link" not in shown_text(at) and not at.toast
    settings = stored.pop("choices", {}) | stored.pop("search", {})
    widgets = [*at.main.selectbox, *at.main.toggle, *at.main.checkbox, *at.main.text_input]
    shown = {widget.label: widget.value for widget in [*widgets, *at.main.segmented_control]}
    expected = {CONTROLS[key]: value for key, value in settings.items() if CONTROLS[key] in shown}
    assert shown.items() >= expected.items()
    assert expected or name not in ("learn: Train BPE", "learn: Word labels", "vocabulary: Overview")

    # A new link has only what is on screen, so each stored editor, view and section must still exist.
    again = share_link(at).model_dump(mode="json")
    assert [key for key in stored if not contains(again[key], stored[key])] == [], again
    if visit_of(at).page != "pipeline" and ": " in name:
        assert name.partition(": ")[2] in again["sections"].values()
