"""The sidebar's controls for how the shared text is encoded.

Call `encode_options()` once, outside any fragment. `text_input()` and `state.tokenizer()` use the options.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import streamlit as st

from tokviz.ui.session import state
from tokviz.ui.session.workspace import Entry, Options, Side
from tokviz.ui.widgets import safe

_MODES = ("As in the file", "Off", "Custom")
_LONGEST = 1_000_000

_SWITCHES = (
    ("special_tokens", "Special tokens", "Let the post-processor add its tokens: `add_special_tokens`."),
    ("paired", "Text pair", "Encode two texts together, such as a question and its context."),
    ("pre_split", "Pre-split words", "Pass a list of words: `is_split_into_words` or `is_pretokenized`."),
)


def with_options(
    section: Callable[[], None], sides: Sequence[Side] = ("a",), *, switches: bool = True
) -> Callable[[], None]:
    """Return a section that also draws the controls, for a page on which only some sections use them."""

    def draw() -> None:
        encode_options(sides, switches=switches)
        section()

    return draw


def encode_options(sides: Sequence[Side] = ("a",), *, switches: bool = True) -> None:
    """Draw the controls, or without `switches` only those of truncation and padding.

    Add a notice for each tokenizer in `sides` whose file truncates or pads.
    """
    options = state.workspace().options
    with st.sidebar.container():
        st.space("xxsmall")
        for name, label, explanation in _SWITCHES if switches else ():
            binding = state.bound(f"option-{name}", getattr(options, name), partial(setattr, options, name))
            st.toggle(label, help=explanation, **binding)
        _length_controls(options)
        for side in sides:
            _describe_lengths(options, side, named=len(sides) > 1)


def _length_controls(options: Options) -> None:
    panel = st.popover("Truncation and padding", width="stretch", key="lengths", on_change="rerun")
    if not panel.open:
        return
    with panel:
        if truncation := _mode(options, "truncation"):
            _truncation_fields(options, truncation)
        if padding := _mode(options, "padding"):
            _padding_fields(options, padding)


def _mode(options: Options, part: str) -> dict[str, Any] | None:
    """Draw the choice of mode for truncation or padding. Return the settings if the mode is "Custom"."""

    def store(mode: str) -> None:
        if mode == "As in the file":
            options.overrides.pop(part, None)
        else:
            options.overrides[part] = None if mode == "Off" else _first_settings(part)

    mode = _MODES[0 if part not in options.overrides else 1 if options.overrides[part] is None else 2]
    st.segmented_control(part.title(), _MODES, required=True, **state.bound(f"{part}-mode", mode, store))
    return options.overrides.get(part)


def _first_settings(part: str) -> dict[str, Any]:
    """Return the initial custom settings. Their lengths are short enough to change one sentence."""
    if part == "truncation":
        return {"max_length": 8, "stride": 0, "strategy": "LongestFirst", "direction": "Right"}
    token, token_id = state.workspace().options.pad_token(state.entry())
    fixed = {"strategy": {"Fixed": 32}, "direction": "Right", "pad_to_multiple_of": None}
    return {**fixed, "pad_id": token_id, "pad_type_id": 0, "pad_token": token}


def _field(part: str, settings: dict[str, Any], name: str) -> dict[str, Any]:
    return state.bound(f"{part}-{name}", settings[name], partial(settings.__setitem__, name))


def _truncation_fields(options: Options, settings: dict[str, Any]) -> None:
    def store_length(length: int | None) -> None:
        options.overrides["truncation"] = None if length is None else settings | {"max_length": length}

    field = partial(_field, "truncation", settings)
    left, right = st.columns(2)
    length = state.bound("truncation-max_length", settings["max_length"], store_length)
    left.number_input("Maximum length", 1, _LONGEST, None, help="Clear it to turn truncation off.", **length)
    right.number_input(
        "Stride",
        0,
        _LONGEST,
        help="Tokens that overflow windows share.",
        **field("stride"),
    )
    left.selectbox("Truncate from", ("LongestFirst", "OnlyFirst", "OnlySecond"), **field("strategy"))
    right.selectbox("Truncate on the", ("Right", "Left"), **field("direction"))


def _padding_fields(options: Options, settings: dict[str, Any]) -> None:
    def store_length(length: int | None) -> None:
        settings["strategy"] = "BatchLongest" if length is None else {"Fixed": length}

    fixed = settings["strategy"]["Fixed"] if isinstance(settings["strategy"], dict) else None
    length = state.bound("padding-Fixed", fixed, store_length)
    left, right = st.columns(2)
    left.number_input("Pad to length", 0, _LONGEST, None, placeholder="Longest", **length)
    right.selectbox("Pad on the", ("Right", "Left"), **_field("padding", settings, "direction"))
    _pad_token_fields(options, state.entry())


def _pad_token_fields(options: Options, entry: Entry) -> None:
    """Draw the padding token and id of one tokenizer. Clearing either field brings back its own token."""
    token, token_id = options.pad_token(entry)

    def store(new_token: str, new_id: int | None) -> None:
        options.pad_tokens.pop(entry.name, None)
        if new_token and new_id is not None:
            options.pad_tokens[entry.name] = new_token, new_id

    def store_token(new: str) -> None:
        found = None if entry.problem else entry.tokenizer().token_to_id(new)
        store(new, token_id if found is None else found)

    left, right = st.columns(2)
    left.text_input("Padding token", max_chars=100, **state.bound("padding-pad_token", token, store_token))
    binding = state.bound("padding-pad_id", token_id, partial(store, token))
    right.number_input("Padding id", 0, 2**32 - 1, None, **binding)


def _describe_lengths(options: Options, side: Side, *, named: bool) -> None:
    entry = state.entry(side)
    if entry.problem is not None:
        return
    config = entry.tokenizer().config
    stored = {part: config.get(part) for part in ("truncation", "padding") if part not in options.overrides}
    if actions := _actions(stored):
        subject = f"{side.upper()}'s file" if named else "This file"
        safe.notice(f"{subject} {actions}. transformers ignores this setting by default.")
    if side == "a" and options.overrides:
        off = [f"turns {part} off" for part, value in options.overrides.items() if value is None]
        safe.caption(f"Your setting {' and '.join(filter(None, [_actions(options.overrides), *off]))}.")


def _actions(parts: dict[str, Any]) -> str:
    """Describe the settings: `{"truncation": {"max_length": 8, …}}` gives "truncates to 8 tokens"."""
    actions = []
    if truncation := parts.get("truncation"):
        actions.append(f"truncates to {truncation['max_length']:,} tokens")
    if padding := parts.get("padding"):
        strategy = padding["strategy"]
        fixed = strategy.get("Fixed") if isinstance(strategy, dict) else None
        actions.append(
            "pads to the longest text of a batch" if fixed is None else f"pads to {fixed:,} tokens"
        )
    return " and ".join(actions)
