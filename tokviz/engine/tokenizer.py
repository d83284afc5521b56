"""The `Tokenizer` class, through which all other layers use the engine."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from tokviz.engine.config.dialect import Dialect
from tokviz.engine.decoding import checked_ids, decode
from tokviz.engine.decoding.trace import DecodeTrace
from tokviz.engine.decoding.unknown_ids import UnknownIdWarning, unknown_id_notice
from tokviz.engine.encoding import Encoding
from tokviz.engine.explain import Explanation, Untouched
from tokviz.engine.explain.find_word import find_word
from tokviz.engine.models import Model
from tokviz.engine.new_tokens import NewToken, token_entries, with_added_tokens
from tokviz.engine.pipeline import Observer, run_pipeline, unobserved
from tokviz.engine.pipeline_parts import KEYS_2, PipelineParts, read_parts
from tokviz.engine.recorder import Recorder
from tokviz.engine.stages.added_tokens import AddedVocabulary
from tokviz.engine.stages.length import Padding, Truncation
from tokviz.engine.token_forms import TokenConventions
from tokviz.engine.trace import Piece, Trace
from tokviz.errors import TokvizError, quote
from tokviz.formats.encode_input import EncodeInput, Text
from tokviz.formats.json.patch import with_value
from tokviz.formats.json.paths import Keys, format_path, parse_path, value_at
from tokviz.formats.json.schema import Format, Json, closest
from tokviz.formats.sources.bundle import Bundle
from tokviz.formats.sources.model_info import ModelInfo


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Tokenizer:
    """An immutable tokenizer, which can encode, decode and trace. Each edit returns a new one."""

    parts: PipelineParts
    name: str
    #: What the model's other files say, such as the roles of its special tokens.
    info: ModelInfo
    #: The bytes of the tokenizer.json that was loaded. None after an edit, or if there was no such file.
    file_data: bytes | None
    #: The files that the tokenizer was loaded from, if any, and whether it has been changed since.
    bundle: Bundle | None
    is_edited: bool
    _file_notices: tuple[str, ...]

    def __init__(
        self,
        config: Json,
        name: str = "",
        notices: Iterable[str] = (),
        *,
        info: ModelInfo | None = None,
        file_data: bytes | None = None,
        bundle: Bundle | None = None,
    ) -> None:
        """Build a tokenizer from a parsed tokenizer.json. Later changes to `config` do not affect it."""
        vars(self).update(parts=read_parts(config), name=name, info=info or ModelInfo())
        vars(self).update(file_data=file_data, bundle=bundle, is_edited=False, _file_notices=tuple(notices))

    @property
    def config(self) -> Json:
        """The parsed file, with any edits. It is read-only."""
        return self.parts.config

    @property
    def format(self) -> Format:
        return self.parts.format

    @property
    def dialect(self) -> Dialect:
        return self.parts.dialect

    @property
    def runtime(self) -> str:
        """The name of the program whose behaviour this tokenizer follows, such as "sentencepiece"."""
        return self.dialect.runtime

    @property
    def model(self) -> Model:
        return self.parts.model

    @property
    def added(self) -> AddedVocabulary:
        return self.parts.added

    @property
    def truncation(self) -> Truncation | None:
        return self.parts.truncation

    @property
    def padding(self) -> Padding | None:
        return self.parts.padding

    @property
    def notices(self) -> tuple[str, ...]:
        """Sentences on what was skipped in reading the file, and on options that tokviz does not apply."""
        return (*self._file_notices, *self.model.notices)

    @cached_property
    def spelling(self) -> TokenConventions:
        """The conventions of the vocabulary, which tell what text a stored token means."""
        return TokenConventions.of(self.parts)

    @property
    def byte_level(self) -> bool:
        return self.spelling.byte_level

    @property
    def unk_id(self) -> int | None:
        return self.model.unknown_id

    @property
    def vocab_size(self) -> int:
        """The number of tokens, added ones included."""
        vocabulary = self.model.vocabulary
        return vocabulary.size + sum(content not in vocabulary.ids for content in self.added.ids)

    def token_to_id(self, token: str) -> int | None:
        return self.added.ids.get(token, self.model.vocabulary.ids.get(token))

    def id_to_token(self, id: int) -> str | None:
        return self.parts.id_to_token(id)

    def to_json(self) -> str:
        """Return the text of a tokenizer.json that describes this tokenizer, with any edits.

        If the `tokenizers` library cannot give the same ids, this warns that only tokviz can open the text.
        """
        if not self.parts.matches_config:
            raise TokvizError(
                "No tokenizer.json can describe this tokenizer, because it imitates another implementation. "
                "Save the tokenizer that it was made from instead."
            )
        if self.parts.runs_real_class:
            raise TokvizError(
                "No tokenizer.json can describe this tokenizer, because a transformers class runs it. "
                "To use it again, open the model's folder."
            )
        if note := self.parts.export_note:
            warnings.warn(note, stacklevel=2)
        return self.parts.to_json()

    def encode(self, text: Text, pair: Text | None = None, *, add_special_tokens: bool = True) -> Encoding:
        """Encode a text or a pair. A list of strings is pre-split input."""
        return self._encode(EncodeInput(text, pair, add_special_tokens), unobserved)

    def decode(self, ids: Iterable[int], *, skip_special_tokens: bool = True) -> str:
        """Return the text of the ids. An id that no token has is skipped, with a warning."""
        numbers = checked_ids(ids)
        if notice := unknown_id_notice(self.parts, self.info, numbers):
            warnings.warn(notice, UnknownIdWarning, stacklevel=2)
        return decode(self.parts, numbers, skip_special_tokens=skip_special_tokens)

    def trace_decode(self, ids: Iterable[int], *, skip_special_tokens: bool = True) -> DecodeTrace:
        """Decode the ids, and return the result of every step and what a stream emits for each id."""
        numbers = checked_ids(ids)
        steps = Recorder(self.parts).decode(numbers, skip_special_tokens=skip_special_tokens)
        return DecodeTrace(self, numbers, skip_special_tokens, steps)

    def trace(self, text: Text, pair: Text | None = None, *, add_special_tokens: bool = True) -> Trace:
        """Encode the text, decode the ids again, and return the result of every step."""
        given, recorder = EncodeInput(text, pair, add_special_tokens), Recorder(self.parts)
        return recorder.trace(given, self._encode(given, recorder.observe))

    def explain(self, piece: Piece | str) -> Explanation:
        """Explain how the model splits one word.

        Give a word or a token of a trace, or a text in stored form, such as `Ġthe`.
        """
        word = find_word(self.parts, piece)
        if isinstance(word, str):
            return Explanation.of(self, word)
        assert word.id is not None
        return Untouched(self, word.text, word.id, inserted=word.sequence is None)

    def edit(self, path: str, value: object) -> "Tokenizer":
        """Return a new tokenizer with one JSON value changed. It shares the vocabulary and the merges.

        The value None turns a stage off, or removes a member from a list.
        """
        keys = parse_path(path)
        config = with_value(self.config, keys, value)
        is_new = value_at(self.config, keys) is None
        if is_new and len(keys) == 1:
            _check_option(keys, list(KEYS_2))
        edited = self.with_config(config)
        if is_new:
            edited._check_is_read(keys)
        return edited

    def add_tokens(self, tokens: NewToken | Iterable[NewToken]) -> "Tokenizer":
        """Return a new tokenizer with more added tokens. They get the ids that the library would give them.

        A token is a string, a `tokenizers.AddedToken`, or a dict such as `{"content": "x", "lstrip": True}`.
        """
        return self.with_config(with_added_tokens(self.parts, token_entries(tokens)))

    def with_config(self, config: Json) -> "Tokenizer":
        """Return a tokenizer for a changed config. The stages whose JSON did not change are reused."""
        return self.variant(read_parts(config, self.parts))

    def with_parts(self, **parts: Any) -> "Tokenizer":
        """Return a tokenizer with some fields of `PipelineParts` replaced, such as `model`.

        The result imitates another implementation. No file describes it, so its `to_json` raises an error.
        """
        return self.variant(replace(self.parts, **parts))

    def variant(self, parts: PipelineParts) -> "Tokenizer":
        """Return a tokenizer with the same name that runs these parts."""
        return self._copy(parts, self.name)

    def renamed(self, name: str) -> "Tokenizer":
        """Return the same tokenizer under another name."""
        return self._copy(self.parts, name)

    def without_length_limits(self) -> "Tokenizer":
        """Return this tokenizer without truncation and padding."""
        if self.truncation is None and self.padding is None:
            return self
        return self.with_config({**self.config, "truncation": None, "padding": None})

    def _copy(self, parts: PipelineParts, name: str) -> "Tokenizer":
        copy = object.__new__(type(self))
        vars(copy).update(parts=parts, name=name, info=self.info, _file_notices=self._file_notices)
        vars(copy).update(file_data=self.file_data if parts is self.parts else None)
        vars(copy).update(bundle=self.bundle, is_edited=self.is_edited or parts is not self.parts)
        return copy

    def _check_is_read(self, keys: Keys) -> None:
        """Raise an error if no component reads the option at `keys`.

        The library ignores a misspelt option, but an edit that does nothing would mislead the user.
        """
        owner = next((c for c in self.parts.components if c.keys == keys[:-1]), None)
        parent = value_at(self.config, keys[:-1])
        if owner:
            names = ["type", *owner.option_names()]
        elif isinstance(parent, dict) and parent.get("type") == "Sequence":
            names = [key for key in parent if key != keys[-1]]
        elif keys[0] == "added_tokens" and len(keys) == 3:
            names = list(type(self.parts.added_tokens[0]).model_fields)
        else:
            return
        _check_option(keys, names)

    def _encode(self, given: EncodeInput, observe: Observer) -> Encoding:
        run, length = run_pipeline(self.parts, given, observe)
        return Encoding(run, self, given.sources, length)

    def __repr__(self) -> str:
        return f"<Tokenizer {self.name!r}: {self.model.type}, {self.vocab_size:,} tokens>"


def _check_option(keys: Keys, names: list[str]) -> None:
    if keys[-1] not in names:
        meant = closest(keys[-1], names)
        hint = f"did you mean {quote(meant)}?" if meant else f"it has {', '.join(names)}."
        raise TokvizError(f"{format_path(keys[:-1]) or 'The file'} has no option {quote(keys[-1])}; {hint}")
