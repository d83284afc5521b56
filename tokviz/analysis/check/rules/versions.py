"""Versions of the library. These rules find files that older or newer `tokenizers` releases refuse."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from tokviz.analysis.check.common_fixes import FAMILIES, sentence
from tokviz.analysis.check.context import RuleContext
from tokviz.analysis.check.findings import Fix
from tokviz.analysis.check.oldest_version import OLDEST_MEASURED, Requirement, newest, requirements
from tokviz.analysis.check.rule import Violation, rule
from tokviz.analysis.component_json import regex_pattern
from tokviz.engine.config.component import Component
from tokviz.engine.config.loader import Loader
from tokviz.engine.config.stages import STAGES
from tokviz.engine.models import BPE, read_model
from tokviz.engine.stages import pre_tokenizers as pre
from tokviz.engine.stages.length import Padding
from tokviz.engine.stages.pattern_field import PatternField
from tokviz.engine.stages.post_processors import BertProcessing, RobertaProcessing, Template
from tokviz.engine.tokenizer import Tokenizer
from tokviz.formats.json.paths import Keys, value_at
from tokviz.formats.json.schema import Json

Refusal = tuple[Keys, str]

_MEMBERS = ("pre_tokenizer", STAGES["pre_tokenizer"].members_key)
#: The byte-level characters that Digits treats as numbers.
_NUMERIC = "²³¹¼½¾"


@rule(
    "needs-newer-tokenizers",
    "note",
    {"model": {"type": "BPE", "vocab": {"a": 0, "aa": 1}, "merges": [["a", "a"]]}},
    library_only=True,
)
def needs_newer_tokenizers(context: RuleContext) -> Iterator[Violation]:
    """Older releases of `tokenizers` refuse this file, or ignore a part of it.

    `tokenizers` 0.20 began to write merges as pairs. Older releases then fail with "data did not match any
    variant of untagged enum ModelWrapper". Upgrade `tokenizers`, or apply the fix if there is one: it writes
    the same tokenizer in the older form.
    """
    tok = context.tok
    if tok.runtime != "tokenizers" or tok.format != "1.0" or not (found := requirements(tok)):
        return
    first = found[0]
    if first.is_refused:
        name = "ModelWrapper" if first.keys[0] == "model" else "…"
        effect = f'Older releases refuse the file: "data did not match any variant of untagged enum {name}".'
    else:
        loads = newest(each for each in found if each.is_refused)
        effect = f"Older releases from {loads} on load the file, but ignore this and can give other results."
    message = f"The file needs tokenizers {first.version} or later, because of {first.what}."
    yield Violation(first.keys, message, effect, _for_older_releases(found))


def _for_older_releases(found: list[Requirement]) -> Fix | None:
    """Return a fix that lets older `tokenizers` releases read the same tokenizer, or None."""
    version = newest(each for each in found if each.edit is None)
    if version == found[0].version:
        return None
    releases = f"{version} and later{' (no older release was measured)' * (version == OLDEST_MEASURED)}"
    edits = tuple(each.edit for each in found if each.edit)
    return Fix(f"Write the same tokenizer for tokenizers {releases}.", edits)


@rule("needs-tokenizers-1", "note", {"version": "2.0"}, library_only=True)
def needs_tokenizers_1(context: RuleContext) -> Iterator[Violation]:
    """`tokenizers` 0.x cannot read this file.

    `tokenizers` 1.0 saves files in format 2.0. Older versions refuse them with "expected `,` or `}`", and so
    does transformers while it depends on an older version. Keep the format 1.0 file that this file was made
    from.
    """
    if context.tok.format == "2.0":
        effect = "tokenizers 0.x refuses the file. It needs tokenizers 1.0 or later."
        yield Violation(("version",), "The file is in format 2.0, which tokenizers 0.x cannot read.", effect)


@rule(
    "refused-by-tokenizers-1",
    "note",
    {"pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}},
    phase="slow",
    library_only=True,
)
def refused_by_tokenizers_1(context: RuleContext) -> Iterator[Violation]:
    """`tokenizers` 1.0 will refuse this file.

    `tokenizers` 1.0 converts a format 1.0 file while loading it, and some pipelines that `tokenizers` 0.23
    runs have no equivalent in format 2.0. A plain `pip install tokenizers` installs the newer version.
    """
    tok = context.tok
    if tok.format == "1.0":
        for keys, problem in (*_steps(tok), *_pre_tokenizers(tok), *_model(tok), *_post_processors(tok)):
            effect = "The file loads in tokenizers 0.23 only; pin tokenizers<1 to keep using it."
            yield Violation(keys, f"tokenizers 1.0 will refuse this. {sentence(problem)}", effect)


def _in_format_2(step: Component, raw: Json) -> Json:
    """Return a step's JSON as tokenizers 1.0 converts it."""
    if isinstance(step, PatternField) and step.expression is not None:
        return raw | {"pattern": regex_pattern("2.0", step.expression)}
    return {"prepend_scheme": "always"} | raw


def _steps(tok: Tokenizer) -> Iterator[Refusal]:
    """Yield (path, problem) for each single component that tokenizers 1.0 cannot convert."""
    parts, loader = tok.parts, Loader("2.0")
    for step in (*parts.normalizers, *parts.pre_tokenizers, *parts.post_processors, *parts.decoders):
        raw = value_at(tok.config, step.keys)
        outer = (value_at(tok.config, (*step.keys[:n], "type")) for n in range(1, len(step.keys), 2))
        cls = FAMILIES[str(step.keys[0])].types("2.0").get(step.type)
        is_misread_roberta = isinstance(step, BertProcessing) and raw.get("type") == "RobertaProcessing"
        if not (raw.get("type") == step.type or is_misread_roberta) or any(
            kind != "Sequence" for kind in outer
        ):
            yield step.keys, f'it needs "type": "{step.type}" here, and a type on each Sequence'
        elif cls and step.keys[0] != "post_processor":
            loader.component(cls, _in_format_2(step, raw), step.keys)
    if parts.padding:
        loader.component(Padding, tok.config["padding"], ("padding",))
    yield from ((error.keys, error.problem) for error in loader.errors)


def _pre_tokenizers(tok: Tokenizer) -> Iterator[Refusal]:
    """Yield (path, problem) where tokenizers 1.0 refuses the order or nesting of the pre-tokenizers."""
    flat = {step.keys: step for step in tok.parts.pre_tokenizers}
    for keys, inner in flat.items():
        if len(keys) > 3 and isinstance(inner, pre.Metaspace | pre.ByteLevel):
            yield keys, f"a {inner.type} may not be in a nested Sequence"
    # The converter does not look into a nested Sequence, so None represents one here.
    count = len(value_at(tok.config, _MEMBERS) or ()) if _MEMBERS[:1] not in flat else 0
    steps = [flat.get((*_MEMBERS, index)) for index in range(count)] or [*flat.values()]
    lead = int(len(steps) > 1 and isinstance(steps[0], pre.WhitespaceSplit))
    if steps and isinstance(metaspace := steps[lead], pre.Metaspace):
        if lead and (metaspace.prepend_scheme != "always" or metaspace.split is False):
            yield metaspace.keys, 'after WhitespaceSplit, Metaspace needs the scheme "always" and split on'
        # Metaspace becomes a piece normalizer, and leaves a Split behind if it splits.
        others, steps = len(steps) - lead - 2 + (metaspace.split is not False), steps[lead + 1 :]
    else:
        others = len(steps) - 1
    for step in steps:
        if isinstance(step, pre.Metaspace):
            yield (
                step.keys,
                "a Metaspace must come first, or directly after a WhitespaceSplit that comes first",
            )
    yield from _byte_level(tok, steps, others)


def _byte_level(tok: Tokenizer, steps: Sequence[pre.PreTokenizer | None], others: int) -> Iterator[Refusal]:
    """Yield (path, problem) where tokenizers 1.0 refuses a ByteLevel pre-tokenizer.

    `others` is the number of other pre-tokenizers.
    """
    for index, step in enumerate(steps):
        if isinstance(step, pre.ByteLevel):
            if not isinstance(tok.model, BPE):
                yield step.keys, f"a ByteLevel pre-tokenizer needs a BPE model, not {tok.model.type}"
                return
            if step.add_prefix_space and others:
                yield (*step.keys, "add_prefix_space"), "it must be false if there are other pre-tokenizers"
            for later in steps[index + 1 :]:
                if not _can_follow_byte_level(later, tok.model):
                    yield (
                        (later or step).keys,
                        f"a {later.type if later else 'Sequence'} cannot follow a ByteLevel",
                    )
            return


def _can_follow_byte_level(step: pre.PreTokenizer | None, model: BPE) -> bool:
    """Return whether a pre-tokenizer gives the same tokens whether it runs before or after ByteLevel."""
    if isinstance(step, pre.Split):
        return re.fullmatch(r"(\[0-9\])+", step.expression or "") is not None
    if not isinstance(step, pre.Digits) or (model.continuing_subword_prefix, model.end_of_word_suffix) != (
        None,
        None,
    ):
        return False
    other = "." if step.individual_digits else f"[^{_NUMERIC}]"
    joined = re.compile(f"[{_NUMERIC}]{other}|{other}[{_NUMERIC}]", re.DOTALL)
    return not any(map(joined.search, model.vocab))


def _model(tok: Tokenizer) -> Iterator[Refusal]:
    model, loader = tok.model, Loader("2.0")
    raw: dict[str, Any] = {**tok.config["model"], "type": model.type}
    if isinstance(model, BPE):
        raw["merges"] = list(map(list, zip(model.table.lefts, model.table.rights, strict=True)))
        is_byte_level = any(isinstance(step, pre.ByteLevel) for step in tok.parts.pre_tokenizers)
        raw["byte_level"] = is_byte_level or raw.get("byte_level", False)
    read_model(raw, loader)
    yield from ((error.keys, error.problem) for error in loader.errors)


def _post_processors(tok: Tokenizer) -> Iterator[Refusal]:
    steps, adding = tok.parts.post_processors, []
    for step in steps:
        if isinstance(step, BertProcessing | RobertaProcessing) or not _is_plain(step):
            adding.append(step)
    if len(adding) > 1:
        yield adding[1].keys, "only one post-processor may add tokens or set type ids"
    if _has_empty_sequence(tok.config.get("post_processor")):
        yield ("post_processor",), "a Sequence of post-processors may not be empty"
    for step in (step for step in adding if isinstance(step, Template)):
        for key, order in (("single", [0]), ("pair", [0, 1])):
            if [
                slot.sequence for slot in step.slots(is_pair=key == "pair") if slot.sequence is not None
            ] != order:
                yield (*step.keys, key), "a template must contain each text once, and A before B"


def _is_plain(step: Component) -> bool:
    """Return whether a post-processor neither adds tokens nor changes the default type ids."""
    if not isinstance(step, Template):
        return True
    single, pair = ([(s.sequence, s.type_id) for s in step.slots(is_pair=p)] for p in (False, True))
    return single == [(0, 0)] and pair == [(0, 0), (1, 1)]


def _has_empty_sequence(node: Any) -> bool:
    members = value_at(node, (STAGES["post_processor"].members_key,))
    return isinstance(members, list) and (not members or any(map(_has_empty_sequence, members)))
