"""Reduces components to comparable settings: defaults are filled in, and unused options are dropped."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tokviz.engine.config.component import Component
from tokviz.engine.models import BPE
from tokviz.engine.stages import decoders, normalizers, piece_normalizers, post_processors, pre_tokenizers
from tokviz.engine.stages.pattern_field import PatternField
from tokviz.engine.stages.post_processors import Request
from tokviz.engine.text.arrays import strings
from tokviz.engine.text.byte_level import GPT2_PATTERN
from tokviz.engine.text.token_columns import TokenColumns, TokenSequence, join
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError

_COMPARED_SEPARATELY = ("vocab", "merges", "byte_level")
_UNUSED: dict[type[Component], tuple[str, ...]] = {
    pre_tokenizers.ByteLevel: ("trim_offsets",),
    pre_tokenizers.Metaspace: ("add_prefix_space", "str_rep"),
    decoders.ByteLevel: ("add_prefix_space", "trim_offsets", "use_regex"),
    decoders.Metaspace: ("add_prefix_space", "str_rep", "split"),
}
#: Patterns that tokenizers 1.0 rewrites when it saves a file.
_REWRITTEN_PATTERNS = {
    r"(?<!\n)^": r"\A",
    r"(?<!\n)^ ": r"\A ",
    r"(?<!\n)^ +": r"\A +",
    r"(?:\r?\n)+(?!\r?\n)": r"(?:\r?\n)+",
}


@dataclass(frozen=True)
class Setting:
    """The type and the options of one component, in a form that can be compared between files."""

    type: str
    path: str
    options: dict[str, object]


def setting_of(component: Component) -> Setting:
    """Return a component's options in a form that is equal for components that behave the same."""
    unused = (*_COMPARED_SEPARATELY, *_UNUSED.get(type(component), ()))
    options = {name: getattr(component, name) for name in component.option_names() if name not in unused}
    if isinstance(component, PatternField):
        expression = _REWRITTEN_PATTERNS.get(component.expression or "", component.expression)
        options["pattern"] = (
            {"Regex": expression} if component.literal is None else {"String": component.literal}
        )
    if isinstance(component, normalizers.BertNormalizer):
        options["strip_accents"] = component.strips_accents
    elif isinstance(charsmap := options.get("precompiled_charsmap"), str):
        digest = hashlib.sha256(charsmap.encode()).hexdigest()
        options["precompiled_charsmap"] = f"a table with SHA-256 {digest[:12]}"
    elif isinstance(component, pre_tokenizers.Metaspace):
        options["split"] = component.split is not False
    elif isinstance(component, decoders.Metaspace) and component.prepend_scheme == "first":
        options["prepend_scheme"] = "always"
    elif isinstance(component, BPE) and "fuse_unk" in options:
        options = {name: value or None for name, value in options.items()}
        options |= {name: bool(options[name]) for name in ("fuse_unk", "byte_fallback", "ignore_merges")}
    return Setting(component.type, component.path, options)


def splitting_settings(tok: Tokenizer, *, as_format_2: bool) -> list[Setting]:
    """Return the settings of every step between the normalizer and the model."""
    parts = tok.parts
    if as_format_2 and tok.format == "1.0":
        return _in_format_2(parts.pre_tokenizers)
    found = [
        replace(setting, type="Metaspace piece normalizer")
        if isinstance(c, piece_normalizers.Metaspace)
        else setting
        for c in (*parts.piece_normalizers, *parts.pre_tokenizers)
        for setting in [setting_of(c)]
    ]
    return [*found, Setting("byte-level model", "model.byte_level", {})] if tok.model.reads_bytes else found


def _in_format_2(components: Sequence[pre_tokenizers.PreTokenizer]) -> list[Setting]:
    """Return the settings that these pre-tokenizers have after tokenizers 1.0 converts them to format 2.0."""
    found: list[Setting] = []
    byte_level: list[Setting] = []
    for component in components:
        path = component.path
        if isinstance(component, pre_tokenizers.Metaspace):
            drops = [s.type for s in found] == ["WhitespaceSplit"] and component.prepend_scheme == "always"
            found = [*([] if drops else found), *_metaspace(component, drops_whitespace=drops)]
        elif isinstance(component, pre_tokenizers.ByteLevel):
            found += [Setting("PrefixSpace", path, {})] if component.add_prefix_space else []
            found += [_split(path, {"Regex": GPT2_PATTERN}, "Isolated")] if component.use_regex else []
            byte_level.append(Setting("byte-level model", path, {}))
        elif byte_level and isinstance(component, pre_tokenizers.Digits):
            found.append(
                _split(path, {"Regex": "[0-9]"}, "Isolated" if component.individual_digits else "Contiguous")
            )
        else:
            found.append(setting_of(component))
    return found + byte_level


def _metaspace(component: pre_tokenizers.Metaspace, *, drops_whitespace: bool) -> Iterator[Setting]:
    options: dict[str, object] = {
        "replacement": component.replacement,
        "prepend": component.prepend_scheme,
        "whitespace_match": "any_unicode" if drops_whitespace else "only_space",
    }
    yield Setting("Metaspace piece normalizer", component.path, options)
    if component.split is not False:
        yield _split(component.path, {"String": component.replacement}, "MergedWithNext")


def _split(path: str, pattern: dict[str, str], behavior: str) -> Setting:
    return Setting("Split", path, {"pattern": pattern, "behavior": behavior, "invert": False})


def template(tok: Tokenizer, *, is_pair: bool) -> str:
    """Return the post-processors' template as text, such as `[CLS]=101 $A [SEP]=102`. `:1` is type id 1."""
    names = ["$A", "$B"][: 1 + is_pair]
    sequences = [
        TokenSequence(TokenColumns.of(strings([name]), type_id=index, source=index))
        for index, name in enumerate(names)
    ]
    try:
        for processor in tok.parts.post_processors:
            sequences = processor.apply(sequences, Request(True, tok.id_to_token))
    except TokvizError:
        return "fails"
    columns = join(sequences).columns
    rows = zip(columns.token, columns.id.tolist(), columns.source, columns.type_id.tolist(), strict=True)
    return " ".join(
        (token if source >= 0 else f"{tok.id_to_token(id) or '?'}={id}") + (f":{type_id}" if type_id else "")
        for token, id, source, type_id in rows
    )


def offset_trimming(tok: Tokenizer) -> str:
    """Return a short phrase, such as "kept" or "trimmed", for what happens to spaces in the offsets."""
    kinds = post_processors.ByteLevel | post_processors.RobertaProcessing
    trimmers = [p for p in tok.parts.post_processors if isinstance(p, kinds) and p.trim_offsets]
    if not trimmers:
        return "kept"
    return "trimmed, except for a first space" if trimmers[0].add_prefix_space else "trimmed"
