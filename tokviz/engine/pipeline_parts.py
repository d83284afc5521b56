"""A tokenizer.json object as a set of working parts, or as the list of its faults."""

from dataclasses import dataclass
from typing import Any, TypeVar

from tokviz.engine.config.component import Component, Family, read_component
from tokviz.engine.models import Model, read_model
from tokviz.engine.stages.added_tokens import AddedToken, AddedToken2, AddedVocabulary
from tokviz.engine.stages.decoders import DECODERS, Decoder
from tokviz.engine.stages.length import Padding, Truncation
from tokviz.engine.stages.normalizers import NORMALIZERS, Normalizer
from tokviz.engine.stages.piece_normalizers import PIECE_NORMALIZERS, PieceNormalizer
from tokviz.engine.stages.post_processors import POST_PROCESSORS, PostProcessor
from tokviz.engine.stages.pre_tokenizers import PRE_TOKENIZERS, PreTokenizer
from tokviz.errors import TokvizError
from tokviz.formats.json.schema import (
    FieldError,
    Format,
    InvalidTokenizerError,
    Json,
    choice_error,
    closest,
    type_error,
    validate,
)

C = TypeVar("C", bound=Component)

KEYS_1 = (
    "version",
    "truncation",
    "padding",
    "added_tokens",
    "normalizer",
    "pre_tokenizer",
    "post_processor",
    "decoder",
    "model",
)
KEYS_2 = (*KEYS_1, "piece_normalizer", "role_to_token")


@dataclass(frozen=True, eq=False)
class PipelineParts:
    config: Json
    format: Format
    added_tokens: tuple[AddedToken, ...]
    added: AddedVocabulary
    normalizers: tuple[Normalizer, ...]
    piece_normalizers: tuple[PieceNormalizer, ...]
    pre_tokenizers: tuple[PreTokenizer, ...]
    model: Model
    truncation: Truncation | None
    post_processors: tuple[PostProcessor, ...]
    padding: Padding | None
    decoders: tuple[Decoder, ...]

    @property
    def components(self) -> list[Component]:
        """Every component, in running order."""
        early = [*self.normalizers, *self.piece_normalizers, *self.pre_tokenizers, self.model]
        late = [self.truncation, *self.post_processors, self.padding, *self.decoders]
        return [component for component in (*early, *late) if component is not None]


def format_of(config: Json) -> Format:
    return "2.0" if config.get("version") == "2.0" else "1.0"


def find_load_errors(config: Json) -> tuple[FieldError, ...]:
    """Every reason for which the library version of the file's format refuses it."""
    try:
        read_parts(config)
    except InvalidTokenizerError as error:
        return error.faults
    return ()


def read_parts(config: Json, previous: PipelineParts | None = None) -> PipelineParts:
    """Parts that `previous` made from the very same JSON objects are reused, which makes an edit cheap."""
    format = format_of(config)
    old = previous if previous and previous.format == format else None
    faults = _top_level_faults(config, format)

    def same(slot: str) -> bool:
        return old is not None and old.config.get(slot) is config.get(slot)

    def stage(family: Family[C], name: str) -> tuple[C, ...]:
        return (
            getattr(old, name) if same(family.slot) else family.read(config.get(family.slot), format, faults)
        )

    def option(cls: type[C], slot: str) -> C | None:
        raw = config.get(slot)
        return None if raw is None else read_component(cls, raw, (slot,), format, faults)

    truncation, padding = option(Truncation, "truncation"), option(Padding, "padding")
    tokens = old.added_tokens if old and same("added_tokens") else _read_added_tokens(config, format, faults)
    normalizers = stage(NORMALIZERS, "normalizers")
    piece_normalizers = stage(PIECE_NORMALIZERS, "piece_normalizers") if format == "2.0" else ()
    pre_tokenizers = stage(PRE_TOKENIZERS, "pre_tokenizers")
    post_processors, decoders = stage(POST_PROCESSORS, "post_processors"), stage(DECODERS, "decoders")
    shared = old.model if old else None
    model = shared if same("model") else read_model(config.get("model"), format, faults, shared)
    if faults or model is None:
        raise InvalidTokenizerError(faults)

    if old and same("added_tokens") and same("normalizer") and old.model.vocab is model.vocab:
        added = old.added
    else:
        added = _build_added(tokens, model, normalizers, format)
    stages = (
        normalizers,
        piece_normalizers,
        pre_tokenizers,
        model,
        truncation,
        post_processors,
        padding,
        decoders,
    )
    return PipelineParts(config, format, tokens, added, *stages)


def _top_level_faults(config: Json, format: Format) -> list[FieldError]:
    faults = []
    if config.get("version", "1.0") != format:
        faults.append(choice_error(("version",), config["version"], ["1.0", "2.0"]))
    known = KEYS_1 if format == "1.0" else KEYS_2
    problem = f"format {format} has no such key, and the library refuses it"
    for key in (key for key in config if key not in known):
        faults.append(
            FieldError((key,), "unknown-key", problem, closest(key, (k for k in known if k not in config)))
        )
    if (
        format == "2.0"
        and (roles := config.get("role_to_token")) is not None
        and not (isinstance(roles, dict) and all(isinstance(token, str) for token in roles.values()))
    ):
        faults.append(type_error(("role_to_token",), roles, "an object of roles and tokens"))
    return faults


def _read_added_tokens(config: Json, format: Format, faults: list[FieldError]) -> tuple[AddedToken, ...]:
    raw: Any = config.get("added_tokens", [])
    if not isinstance(raw, list):
        faults.append(type_error(("added_tokens",), raw, "a list"))
        return ()
    spec = AddedToken if format == "1.0" else AddedToken2
    tokens = (validate(spec, token, ("added_tokens", index), faults) for index, token in enumerate(raw))
    return tuple(token for token in tokens if token is not None)


def _build_added(
    tokens: tuple[AddedToken, ...], model: Model, normalizers: tuple[Normalizer, ...], format: Format
) -> AddedVocabulary:
    try:
        return AddedVocabulary.build(tokens, model.vocabulary, normalizers, format)
    except TokvizError as error:
        problem = f"the normalizer fails on the tokens that are marked normalized: {error}"
        raise InvalidTokenizerError([FieldError(("added_tokens",), "invalid", problem)]) from None
