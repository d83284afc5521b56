"""Misspelt and leftover settings. These rules find ignored options, and dropout left over from training."""

from collections.abc import Iterator

from tokviz.analysis.check.common_fixes import FAMILIES
from tokviz.analysis.check.context import RuleContext
from tokviz.analysis.check.findings import Fix
from tokviz.analysis.check.rule import Violation, rule
from tokviz.engine.config.component import Component
from tokviz.engine.models import BPE
from tokviz.errors import TokvizError, quote
from tokviz.formats.json.patch import apply_patch, put, remove, rename
from tokviz.formats.json.paths import value_at
from tokviz.formats.json.schema import closest

#: Keys that one version of the library writes and another version ignores.
_LEFTOVERS = {"type", "add_prefix_space", "trim_offsets", "use_regex", "fuse_unk"}


@rule(
    "ignored-option",
    "warning",
    {"model": {"type": "BPE", "vocab": {"<unk>": 0, "a": 1}, "merges": [], "unk_tokn": "<unk>"}},
)
def ignored_option(context: RuleContext) -> Iterator[Violation]:
    """A component has an option that the library does not know.

    The library ignores it, so a misspelt option keeps its default value. A key that resembles no real option
    is only a note.
    """
    for component in context.tok.parts.components:
        raw = value_at(context.config, component.keys)
        names = component.option_names()
        for key in (key for key in raw if key not in names and key not in _LEFTOVERS):
            keys, message = (*component.keys, key), f"{component.type} has no option {quote(key)}"
            meant = closest(key, names)
            if meant and raw.get(meant) in (None, False) and abs(len(meant) - len(key)) <= 3:
                edits = (*([remove((*component.keys, meant))] * (meant in raw)), rename(keys, meant))
                fix = Fix(f"Rename it to {quote(meant)}.", edits, changes_ids=True, guesses=True)
                effect = f"It is ignored, so {meant} is not set to {quote(raw[key])}."
                text = _text_changed_by(context, fix)
                yield Violation(keys, f"{message}; did you mean {quote(meant)}?", effect, fix, text)
            else:
                fix = Fix("Remove it.", (remove(keys),), drops_data=True)
                yield Violation(
                    keys, f"{message}.", "It is ignored.", fix, severity="note", group=component.keys
                )


def _text_changed_by(context: RuleContext, fix: Fix) -> str | None:
    """Return a sample text whose ids the fix changes, if there is one."""
    try:
        before, after = context.tok, context.tok.with_config(apply_patch(context.config, fix.edits))
        return next((t for t in context.probes if before.encode(t).ids != after.encode(t).ids), None)
    except TokvizError:
        return None


@rule(
    "ignored-type",
    "warning",
    {"post_processor": {"type": "RobertaProcessing", "cls": ["a", 1], "sep": ["b", 2]}},
)
def ignored_type(context: RuleContext) -> Iterator[Violation]:
    """A component is read as a different type from its `type` field.

    In format 1.0, some components are recognized only by their fields. For example, a RobertaProcessing that
    lacks an option is read as a BertProcessing. If the stated type does not exist, this is only a note.
    """
    for component in context.tok.parts.components:
        stated = value_at(context.config, (*component.keys, "type"))
        if stated is None or stated == component.type or component.keys[0] not in FAMILIES:
            continue
        keys, message = (
            (*component.keys, "type"),
            f"The type is {quote(stated)}, but the component is read as {component.type}.",
        )
        if stated == "RobertaProcessing" and component.type == "BertProcessing":
            effect = "A pair gets one separator between its texts, not two."
            yield Violation(keys, message, effect, _as_roberta(context, component), "a", "b")
        else:
            fix = Fix(f"Set it to {quote(component.type)}.", (put(keys, component.type),))
            yield Violation(
                keys, message, "The library uses the fields and ignores the name.", fix, severity="note"
            )


def _as_roberta(context: RuleContext, component: Component) -> Fix:
    raw = value_at(context.config, component.keys)
    absent = [name for name in ("trim_offsets", "add_prefix_space") if not isinstance(raw.get(name), bool)]
    edits = tuple(put((*component.keys, name), True) for name in absent)
    return Fix(f"Set {' and '.join(absent)} to true.", edits, changes_ids=True, guesses=True)


@rule(
    "stored-dropout",
    "note",
    {
        "model": {
            "type": "BPE",
            "vocab": {"?": 0, "a": 1, "aa": 2},
            "merges": ["a a"],
            "unk_token": "?",
            "dropout": 0.1,
        }
    },
)
def stored_dropout(context: RuleContext) -> Iterator[Violation]:
    """BPE dropout is stored in the file.

    Dropout is meant for training. If it stays in the file, the same text gets different ids on each call.
    """
    model = context.tok.model
    if isinstance(model, BPE) and model.dropout:
        keys = ("model", "dropout")
        yield Violation(
            keys,
            f"Each merge is skipped with probability {model.dropout:g}.",
            "The library's ids are random; tokviz encodes without dropout.",
            Fix("Set it to null.", (put(keys, None),), changes_ids=True),
        )
