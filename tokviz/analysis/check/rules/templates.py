"""The post-processor. These rules find templates that fail, omit the text or insert a wrong id."""

from collections.abc import Iterator

from tokviz.analysis.check.common_fixes import failing_component, without_step
from tokviz.analysis.check.context import RuleContext
from tokviz.analysis.check.findings import Fix
from tokviz.analysis.check.rule import Violation, rule
from tokviz.analysis.component_json import text_piece
from tokviz.engine.stages.post_processors import (
    BertProcessing,
    RobertaProcessing,
    Slot,
    Template,
    TemplateProcessing,
)
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError, quote
from tokviz.formats.json.patch import put, remove
from tokviz.formats.json.paths import Keys, value_at
from tokviz.formats.json.schema import Format, Json, closest


def _template(single: str, pair: str = "$A $B", **ids: int) -> Json:
    def pieces(names: str) -> list[Json]:
        kinds = [
            ("Sequence" if name[0] == "$" else "SpecialToken", name.lstrip("$")) for name in names.split()
        ]
        return [{kind: {"id": name, "type_id": 0}} for kind, name in kinds]

    specials = {name: {"id": name, "ids": [id], "tokens": [name]} for name, id in ids.items()}
    return {
        "type": "TemplateProcessing",
        "single": pieces(single),
        "pair": pieces(pair),
        "special_tokens": specials,
    }


def _templates(context: RuleContext) -> Iterator[tuple[Template, Keys, list[Slot], str | None]]:
    """Yield (post-processor, path, items, pair) for each template. `pair` is a sample second text or None."""
    for step in context.tok.parts.post_processors:
        if isinstance(step, Template):
            yield step, (*step.keys, "single"), step.slots(is_pair=False), None
            yield step, (*step.keys, "pair"), step.slots(is_pair=True), "b"


@rule("template-undefined-token", "error", {"post_processor": _template("b $A")})
def template_undefined_token(context: RuleContext) -> Iterator[Violation]:
    """A template uses a special token that it does not define.

    Each special token needs an entry in the template's own `special_tokens`, even if it is in the vocabulary.
    """
    for step, keys, slots, pair in _templates(context):
        for index, name in (
            (i, slot.undefined) for i, slot in enumerate(slots) if slot.undefined is not None
        ):
            place, id = (*keys, index, "SpecialToken", "id"), context.tok.token_to_id(name)
            message = f"{quote(name)} is not in the template's special_tokens."
            if id is not None:
                entry = put((*step.keys, "special_tokens", name), {"id": name, "ids": [id], "tokens": [name]})
                fix = Fix(f"Define it with its id, {id}.", (entry,))
            elif meant := closest(name, getattr(step, "special_tokens", ())):
                message = f"{message.removesuffix('.')}; did you mean {quote(meant)}?"
                fix = Fix(f"Use {quote(meant)}.", (put(place, meant),), guesses=True)
            else:
                words = "Remove it from the template, because it has no id."
                fix = Fix(words, (remove((*keys, index)),), changes_ids=True, drops_data=True)
            effect = f"The library panics on every {'pair' if pair else 'text'}."
            yield Violation(place, message, effect, fix, "a", pair, group=name)


@rule("template-without-text", "error", {"post_processor": _template("b", "b $A $B", b=2)})
def template_without_text(context: RuleContext) -> Iterator[Violation]:
    """A template omits the text, repeats it, or uses the wrong text.

    `single` needs sequence A once, and `pair` needs A and B once each. If the problem affects only pairs, or
    only repeats the text, this is a warning.
    """
    for _, keys, slots, pair in _templates(context):
        found = "".join("AB"[slot.sequence] for slot in slots if slot.sequence is not None)
        wanted = "AB" if pair else "A"
        if sorted(found) == list(wanted):
            continue
        if absent := [name for name in wanted if name not in found]:
            message = f"The template has no sequence {' or '.join(absent)}."
            effect = "That text is dropped from every pair." if pair else "Every text gets the same ids."
        else:
            message, effect = "The template has one sequence too many.", "The text's ids appear twice."
        is_fatal = not pair and (bool(absent) or "B" in found)
        if not pair and "B" in found:
            message, effect = (
                "The template for one text uses sequence B.",
                "The library panics on every text.",
            )
        edit = put(keys, _with_texts(context.tok.format, value_at(context.config, keys), slots, wanted))
        fix = Fix(
            f"Put {' and '.join(wanted)} in the template exactly once.",
            (edit,),
            changes_ids=True,
            guesses=True,
        )
        yield Violation(keys, message, effect, fix, "a", pair, severity=None if is_fatal else "warning")


def _with_texts(format: Format, pieces: list[Json], slots: list[Slot], wanted: str) -> list[Json]:
    """Return the template's items, changed so that each text in `wanted` ("A" or "AB") occurs once.

    The wanted texts replace the existing texts. A missing A goes after the first special token, and a missing
    B goes at the end.
    """
    names, result = list(wanted), []
    for piece, slot in zip(pieces, slots, strict=True):
        if slot.sequence is None:
            result.append(piece)
        elif names:
            name = names.pop(0)
            result.append(piece if name == "AB"[slot.sequence] else text_piece(format, name))
    if names[:1] == ["A"]:
        result.insert(1, text_piece(format, names.pop(0)))
    return result + [text_piece(format, name) for name in names]


@rule("template-wrong-id", "warning", {"post_processor": _template("b $A", "b $A $B", b=1)})
def template_wrong_id(context: RuleContext) -> Iterator[Violation]:
    """A post-processor or the padding inserts the wrong id for a token.

    The library never checks these ids against the vocabulary, so they become wrong when the vocabulary is
    retrained or extended. The printed tokens still look right.
    """
    tok = context.tok
    for keys, token, id in _inserted(tok):
        real, owner = None if token is None else tok.token_to_id(token), tok.id_to_token(id)
        if real == id or (owner is not None and token in (None, owner)):
            continue
        message = f"{'A token' if token is None else quote(token)} is inserted as id {id}"
        message += (
            "."
            if token is None
            else ", but is not in the vocabulary."
            if real is None
            else f", but its id is {real}."
        )
        effect = f"The model sees {'an id that has no token' if owner is None else quote(owner)} instead."
        fix = None if real is None else Fix(f"Set it to {real}.", (put(keys, real),), changes_ids=True)
        # "[PAD]" and 0 are the library's defaults, and the attention mask hides padding anyway.
        is_harmless = keys[0] == "padding" and real is None and owner is not None
        text, pair = _input_that_shows(tok, id)
        yield Violation(keys, message, effect, fix, text, pair, severity="note" if is_harmless else None)


def _inserted(tok: Tokenizer) -> Iterator[tuple[Keys, str | None, int]]:
    """Yield (path, token or None, id) for each id that the post-processors and the padding insert."""
    for step in tok.parts.post_processors:
        if isinstance(step, BertProcessing | RobertaProcessing):
            yield from (
                ((*step.keys, key, 1), *entry) for key, entry in (("cls", step.cls), ("sep", step.sep))
            )
        elif isinstance(step, TemplateProcessing):
            used = {piece.SpecialToken.id for piece in (*step.single, *step.pair) if piece.SpecialToken}
            for name, entry in ((n, entry) for n, entry in step.special_tokens.items() if n in used):
                for index, id in enumerate(entry.ids):
                    token = entry.tokens[index] if index < len(entry.tokens) else None
                    yield (*step.keys, "special_tokens", name, "ids", index), token, id
        elif isinstance(step, Template):
            for key in ("single", "pair"):
                for place, slot in enumerate(step.slots(is_pair=key == "pair")):
                    yield from (
                        ((*step.keys, key, place, "ids", i), None, id) for i, id in enumerate(slot.ids)
                    )
    if tok.padding:
        yield ("padding", "pad_id"), tok.padding.pad_token, tok.padding.pad_id


def _input_that_shows(tok: Tokenizer, id: int) -> tuple[str | None, str | None]:
    """Return a (text, pair) input whose encoding contains this id, or (None, None)."""
    for pair in (None, "b"):
        try:
            if id in tok.encode("a", pair).ids:
                return "a", pair
        except TokvizError:
            break
    return None, None


@rule("template-pair-differs", "note", {"post_processor": _template("b $A", b=2)})
def template_pair_differs(context: RuleContext) -> Iterator[Violation]:
    """A single text gets special tokens, but a pair gets none.

    This happens when only the `single` template was given. It matters only if you encode pairs.
    """
    for step, keys, _, pair in _templates(context):
        if pair and step.special_count(is_pair=False) and not step.special_count(is_pair=True):
            message = "The pair template has none of the single template's special tokens."
            yield Violation(keys, message, "The two texts are joined with no separator.", None, "a", pair)


@rule(
    "post-processor-fails",
    "error",
    {"post_processor": {"type": "Sequence", "processors": [_template("b $A b", b=2), _template("$A")]}},
)
def post_processor_fails(context: RuleContext) -> Iterator[Violation]:
    """The post-processor fails on a short text.

    A template accepts one or two texts. If it follows another template, it receives each piece of that
    template as a separate text.
    """
    for text, pair in (("", None), ("", "")) if context.tok.parts.post_processors else ():
        try:
            context.tok.without_length_limits().encode(text, pair)
        except TokvizError as error:
            step, message = failing_component(context.tok, error)
            if step and step.keys[0] == "post_processor":
                effect = f"The library panics on every {'text' if pair is None else 'pair'}."
                yield Violation(
                    step.keys, message, effect, without_step(step.keys), "a", None if pair is None else "b"
                )
            return
