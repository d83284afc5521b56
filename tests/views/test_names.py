import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokviz.views.core.names import short_names


@pytest.mark.parametrize(
    ("names", "width", "expected"),
    [
        (["gpt2", "org/bert"], 8, ["gpt2", "org/bert"]),
        (["google-bert/bert-base-cased", "gpt2"], 20, ["bert-base-cased", "gpt2"]),
        (
            ["acme-base-checkpoint-1000.json", "acme-base-checkpoint-2000.json"],
            15,
            ["acme-…1000.json", "acme-…2000.json"],
        ),
        (["one-team/model", "two-team/model"], 12, ["one-…m/model", "two-…m/model"]),
    ],
)
def test_a_long_name_keeps_the_part_that_tells_it_apart(names, width, expected):
    assert short_names(names, width) == expected


@given(st.lists(st.text("ab-/", max_size=30), max_size=4, unique=True))
def test_different_names_stay_different(names):
    assert len(set(short_names(names, 12))) == len(names)
