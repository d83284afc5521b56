"""Builds all the components of a pipeline from a parsed tokenizer.json."""

import json
from dataclasses import dataclass, field, replace
from typing import Any

from tokviz.engine.config.component import C, Component, Family
from tokviz.engine.config.dialect import Dialect
from tokviz.engine.config.loader import Loader
from tokviz.engine.config.stages import STAGES
from tokviz.engine.dialects import DIALECTS, LIBRARY_RUNTIMES, dialect_of
from tokviz.engine.dialects.transformers.untraced import Untraced, UntracedDecoder
from tokviz.engine.models import Model, read_model
from tokviz.engine.stages.added_tokens import AddedToken, AddedToken2, AddedVocabulary
from tokviz.engine.stages.decoders import DECODERS, Decoder
from tokviz.engine.stages.length import Padding, Truncation
from tokviz.engine.stages.normalizers import NORMALIZERS, Normalizer
from tokviz.engine.stages.piece_normalizers import PIECE_NORMALIZERS, PieceNormalizer
from tokviz.engine.stages.post_processors import POST_PROCESSORS, PostProcessor
from tokviz.engine.stages.pre_tokenizers import PRE_TOKENIZERS, PreTokenizer
from tokviz.errors import TokvizError
from tokviz.formats.json.frozen import freeze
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
from tokviz.formats.runtime_key import KEY, RuntimeKey

#: The top-level keys of format 1.0 and of format 2.0.
KEYS_1 = ("version", *(stage for stage in STAGES if stage not in ("input", "piece_normalizer")))
KEYS_2 = (*KEYS_1, "piece_normalizer", "role_to_token")


@dataclass(frozen=True, eq=False)
class PipelineParts:
    """The components of every stage, and the JSON that they were read from."""

    config: Json
    format: Format
    dialect: Dialect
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
    #: `config` describes these very components. Only `read_parts` sets this, so `replace` turns it off.
    matches_config: bool = field(default=False, init=False)

    @property
    def components(self) -> list[Component]:
        """Every component, in running order."""
        early = [*self.normalizers, *self.piece_normalizers, *self.pre_tokenizers, self.model]
        late = [self.truncation, *self.post_processors, self.padding, *self.decoders]
        return [component for component in (*early, *late) if component is not None]

    @property
    def export_note(self) -> str:
        """Why the `tokenizers` library cannot run this pipeline, or "" if it can."""
        if self.dialect.runtime not in LIBRARY_RUNTIMES or any(c.private for c in self.components):
            reason = f"No ordinary tokenizer.json gives exactly the ids and text of {self.dialect.runtime}"
        elif self.added.splits_special_tokens:
            reason = "No ordinary tokenizer.json treats special tokens as text"
        else:
            return ""
        return f"{reason}. tokviz opens this file with the same ids, but the tokenizers library refuses it."

    @property
    def runs_real_class(self) -> bool:
        """Whether some step calls a real transformers class. No JSON file can describe such a step."""
        return any(isinstance(each, Untraced | UntracedDecoder) for each in self.components)

    def to_json(self, *, indent: int | None = 2) -> str:
        """Return the pipeline as JSON text. The `tokviz` key is kept only if `tokenizers` cannot run it."""
        config = {key: value for key, value in self.config.items() if key != KEY or self.export_note}
        return json.dumps(config, ensure_ascii=False, indent=indent)

    def id_to_token(self, id: int) -> str | None:
        return self.added.forms.get(id, self.model.vocabulary.tokens.get(id))


def format_of(config: Json) -> Format:
    return "2.0" if config.get("version") == "2.0" else "1.0"


def find_load_errors(config: Json) -> tuple[FieldError, ...]:
    """Return every reason why `tokenizers` refuses to load this JSON, or nothing if it loads.

    Format 1.0 is checked as by tokenizers 0.23, and format 2.0 as by tokenizers 1.0.
    """
    try:
        read_parts(config)
    except InvalidTokenizerError as error:
        return error.faults
    return ()


def read_parts(config: Json, previous: PipelineParts | None = None) -> PipelineParts:
    """Build the pipeline, or raise InvalidTokenizerError with every error in the file.

    A stage whose JSON is the same object as in `previous` is not read again, which makes an edit cheap.
    """
    config, format = freeze(config), format_of(config)
    key, dialect = _read_runtime_key(config, format)
    is_similar = previous and previous.format == format and previous.config.get(KEY) == config.get(KEY)
    old, loader = previous if is_similar else None, Loader(format, dialect)
    loader.errors += _top_level_errors(config, format)

    def same(slot: str) -> bool:
        return old is not None and old.config.get(slot) is config.get(slot)

    def stage(family: Family[C]) -> tuple[C, ...]:
        kept: tuple[C, ...] = getattr(old, STAGES[family.slot].parts_field, ())
        return kept if same(family.slot) else loader.stage(family, config.get(family.slot))

    def option(cls: type[C], slot: str) -> C | None:
        return None if config.get(slot) is None else loader.component(cls, config[slot], (slot,))

    truncation, padding = option(Truncation, "truncation"), option(Padding, "padding")
    tokens = old.added_tokens if old and same("added_tokens") else _read_added_tokens(config, loader)
    normalizers = stage(NORMALIZERS)
    before_model = normalizers, stage(PIECE_NORMALIZERS) if format == "2.0" else (), stage(PRE_TOKENIZERS)
    post_processors, decoders = stage(POST_PROCESSORS), stage(DECODERS)
    shared = old.model if old else None
    model = shared if same("model") else read_model(config.get("model"), loader, shared)
    if loader.errors or model is None:
        raise InvalidTokenizerError(loader.errors)

    if old and same("added_tokens") and same("normalizer") and old.model.vocab is model.vocab:
        added = old.added
    else:
        added = _build_added(tokens, model, normalizers, dialect)
        added = replace(added, splits_special_tokens=key.split_special_tokens)
        if model.matches_added_tokens or (key.split_special_tokens and dialect.splits_every_added_token):
            added = added.ignoring(lambda token: True)
    stages = (*before_model, model, truncation, post_processors, padding, decoders)
    parts = PipelineParts(config, format, dialect, tokens, added, *stages)
    object.__setattr__(parts, "matches_config", old is None or old.matches_config)
    return parts


def _read_runtime_key(config: Json, format: Format) -> tuple[RuntimeKey, Dialect]:
    errors: list[FieldError] = []
    key = validate(RuntimeKey, config.get(KEY, {}), (KEY,), errors)
    if key and (dialect := dialect_of(key, format)):
        return key, dialect
    runtimes = [*LIBRARY_RUNTIMES, *DIALECTS]
    raise InvalidTokenizerError([choice_error((KEY, "runtime"), key.runtime, runtimes)] if key else errors)


def _top_level_errors(config: Json, format: Format) -> list[FieldError]:
    errors = []
    if config.get("version", "1.0") != format:
        errors.append(choice_error(("version",), config["version"], ["1.0", "2.0"]))
    known = KEYS_1 if format == "1.0" else KEYS_2
    problem = f"format {format} has no such key, and the library refuses it"
    for key in (key for key in config if key not in (*known, KEY)):
        meant = closest(key, (absent for absent in known if absent not in config))
        errors.append(FieldError((key,), "unknown-key", problem, meant))
    if (
        format == "2.0"
        and (roles := config.get("role_to_token")) is not None
        and not (isinstance(roles, dict) and all(isinstance(token, str) for token in roles.values()))
    ):
        errors.append(type_error(("role_to_token",), roles, "an object of roles and tokens"))
    return errors


def _read_added_tokens(config: Json, loader: Loader) -> tuple[AddedToken, ...]:
    raw: Any = config.get("added_tokens", [])
    if not isinstance(raw, list):
        loader.errors.append(type_error(("added_tokens",), raw, "a list"))
        return ()
    spec = AddedToken if loader.format == "1.0" else AddedToken2
    tokens = (validate(spec, token, ("added_tokens", i), loader.errors) for i, token in enumerate(raw))
    return tuple(token for token in tokens if token is not None)


def _build_added(
    tokens: tuple[AddedToken, ...], model: Model, normalizers: tuple[Normalizer, ...], dialect: Dialect
) -> AddedVocabulary:
    try:
        return AddedVocabulary.build(tokens, model.vocabulary, normalizers, dialect)
    except TokvizError as error:
        problem = f"the normalizer fails on the tokens that are marked normalized: {error}"
        raise InvalidTokenizerError([FieldError(("added_tokens",), "invalid", problem)]) from None
