"""Builds the pipeline of each type of vocabulary in a GGUF file: BPE, SPM, WPM and UGM."""

import base64
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import repeat

from tokviz.errors import PatternNeededError, quote
from tokviz.formats.json.schema import Json, closest
from tokviz.runtimes.readers.llama_cpp.header import Header
from tokviz.runtimes.readers.llama_cpp.pre_tokenizers import DIGIT_GROUPS, PRE_TOKENIZERS, NamedPreTokenizer
from tokviz.runtimes.readers.llama_cpp.tokens import ADDED, Tokens, Type

_ESCAPE_SPACES = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}
_BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": False}


@dataclass
class Pipeline:
    """The tokens, components and default flags for one type of GGUF vocabulary, such as BPE.

    The file can override the flags.
    """

    tokens: Tokens
    model: Json
    normalizers: list[Json] = field(default_factory=list)
    pre_tokenizers: list[Json] = field(default_factory=list)
    add_bos: bool = False
    #: BOS is added whatever the file says.
    forces_bos: bool = False
    add_eos: bool = False
    add_space_prefix: bool = False
    byte_level: bool = False
    clean_spaces: bool = False
    notices: list[str] = field(default_factory=list)


def bpe(header: Header, chosen: str | None) -> Pipeline:
    """Return the pipeline of a BPE vocabulary. `chosen` is the user's pre-tokenizer: a name or a regex."""
    is_gemma = header.text("model") == "gemma4"
    name, notices = _pre_tokenizer_name("gemma4" if is_gemma else header.text("pre"), chosen, header.name)
    named = PRE_TOKENIZERS.get(name, NamedPreTokenizer(()))
    roles = {} if is_gemma else {"eos": 11} | ({"bos": 11} if named.has_default_bos else {})
    tokens = Tokens(header, roles)
    model = {
        "type": "GgufBPE",
        "ignore_merges": named.ignore_merges,
        "byte_fallback": not named.byte_level,
        **({"whole_line_breaks": True} if name == "gemma4" else {}),
        "vocab": tokens.ids,
        "merges": _merges(header, required=name != "kimi-k2"),
    }
    by_regex = {"type": "Split", "pattern": {"Regex": name}, "behavior": "Isolated", "invert": False}
    splits = [_split(name, pattern) for pattern in named.patterns] or [by_regex]
    return Pipeline(
        tokens,
        model,
        normalizers=[] if named.byte_level else [_ESCAPE_SPACES],
        pre_tokenizers=[*splits, _BYTE_LEVEL] if named.byte_level else splits,
        add_bos=named.add_bos,
        forces_bos=name == "gemma4",
        byte_level=named.byte_level,
        clean_spaces=named.clean_spaces,
        notices=notices,
    )


def _pre_tokenizer_name(stated: str, chosen: str | None, file: str) -> tuple[str, list[str]]:
    """Return the name or the regex of the pre-tokenizer to run, and any notice about that choice."""
    name = chosen or stated or "default"
    if name not in PRE_TOKENIZERS and (not chosen or re.fullmatch(r"[\w.-]+", chosen)):
        problem = (
            f"llama.cpp build 9222 has no pre-tokenizer {quote(name)}."
            if chosen
            else f"{file} names the pre-tokenizer {quote(name)}. llama.cpp build 9222 does not know that "
            "name, and refuses the file."
        )
        hint = f" Did you mean {quote(meant)}?" if chosen and (meant := closest(name, PRE_TOKENIZERS)) else ""
        advice = "Choose a name that it knows, or give the regex from the model's tokenizer.json."
        raise PatternNeededError(f"{problem}{hint} {advice}", sorted(PRE_TOKENIZERS))
    if chosen and chosen != stated:
        in_file = f"names {quote(stated)}" if stated else "names none"
        return name, [f"The pre-tokenizer {quote(name)} is your choice. The file {in_file}."]
    missing = (
        'The file names no pre-tokenizer, so llama.cpp uses its "default" one and warns that quality will be '
        "degraded. The ids can differ from those that the model was trained on."
    )
    return name, [] if stated else [missing]


def _split(name: str, pattern: str) -> Json:
    return (
        {"type": "DigitGroups"}
        if pattern == DIGIT_GROUPS
        else {"type": "RegexSplit", "pre": name, "pattern": pattern}
    )


def _merges(header: Header, *, required: bool) -> list[str] | list[list[str]]:
    """Return the header's merges. llama.cpp splits each at the first space after its first character."""
    merges = header.texts("merges")
    if merges is None and required:
        raise header.error("it is a BPE vocabulary, but tokenizer.ggml.merges is missing")
    merges = merges or []
    joined = "\0".join(["", *merges])
    if set(map(str.count, merges, repeat(" "))) <= {1} and "\0 " not in joined and "\0#version" not in joined:
        return merges
    places = map(str.find, merges, repeat(" "), repeat(1))
    return [
        [merge[:i], merge[i + 1 :]] if i > 0 else ["", ""] for merge, i in zip(merges, places, strict=True)
    ]


def spm(header: Header) -> Pipeline:
    tokens = Tokens(header, {"unk": 0, "bos": 1, "eos": 2})
    has_prefix = header.flag("add_space_prefix", default=True)
    normalizers = [{"type": "Prepend", "prepend": " "}] * has_prefix + [_ESCAPE_SPACES]
    model = {"type": "SPM", "vocab": _scored(header, tokens)}
    return Pipeline(tokens, model, normalizers, add_bos=True, add_space_prefix=True)


def wpm(header: Header) -> Pipeline:
    tokens = Tokens(header, {"pad": 0, "unk": 100, "bos": 101, "sep": 102, "mask": 103})
    return Pipeline(
        tokens,
        {"type": "WPM", "unk_token": tokens.texts[role_id(header, tokens, "unk")], "vocab": tokens.ids},
        normalizers=[{"type": name} for name in ("BaseCharacters", "RemoveControls", "ToLower")],
        pre_tokenizers=[{"type": "WordSplit"}, {"type": "PhantomSpace"}],
        add_bos=True,
        clean_spaces=True,
    )


def ugm(header: Header) -> Pipeline:
    tokens = Tokens(header, {"pad": 0, "eos": 1, "unk": 2})
    user_defined = tokens.ids_of(Type.USER_DEFINED)
    charsmap = bytes(number & 0xFF for number in header.array("precompiled_charsmap", int) or ())
    mapping = {
        "type": "UgmCharacterMap",
        "precompiled_charsmap": base64.b64encode(charsmap).decode(),
        "user_defined": [tokens.texts[id] for id in user_defined],
    }
    flags = {key: header.flag(key, default=False) for key in ("add_space_prefix", "remove_extra_whitespaces")}
    model = {
        "type": "UGM",
        "unk_id": role_id(header, tokens, "unk"),
        "control_ids": tokens.ids_of(without=Type.NORMAL | Type.USER_DEFINED | Type.UNUSED),
        "user_defined_ids": user_defined,
        "unused_ids": tokens.ids_of(Type.UNUSED, without=Type.NORMAL),
        "vocab": _scored(header, tokens),
    }
    normalizers = [mapping] * bool(charsmap or user_defined) + [{"type": "EscapeSpaces", **flags}]
    return Pipeline(tokens, model, normalizers, add_eos=True)


def role_id(header: Header, tokens: Tokens, role: str) -> int:
    if role not in tokens.roles:
        raise header.error(f"llama.cpp needs its {role.upper()} token, but the file names none")
    return tokens.roles[role]


def decoders(header: Header, pipeline: Pipeline) -> list[Json]:
    tokens, shown = pipeline.tokens, ADDED | Type.NORMAL
    steps: list[Json] = [
        {
            "type": "TokenToPiece",
            "byte_level": pipeline.byte_level,
            "byte_tokens": [tokens.texts[id] for id in tokens.ids_of(Type.BYTE, without=shown)],
            "unused_tokens": [tokens.texts[id] for id in tokens.ids_of(without=shown | Type.BYTE)],
        }
    ]
    if header.flag("add_space_prefix", default=pipeline.add_space_prefix):
        steps.append({"type": "RemoveSpacePrefix"})
    return [*steps, {"type": "CleanSpaces"}] if pipeline.clean_spaces else steps


def _scored(header: Header, tokens: Tokens) -> list[list[object]]:
    count = len(tokens.texts)
    scores = (header.array("scores", float, int, at_least=count) or [0.0] * count)[:count]
    if not math.isfinite(sum(scores)):
        raise header.error("a score in tokenizer.ggml.scores is not a finite number")
    return list(map(list, zip(tokens.texts, map(float, scores), strict=True)))


#: The pipelines that have no pre-tokenizer to choose, by their names in `tokenizer.ggml.model`.
FIXED_PIPELINES: Mapping[str, Callable[[Header], Pipeline]] = {"llama": spm, "bert": wpm, "t5": ugm}
