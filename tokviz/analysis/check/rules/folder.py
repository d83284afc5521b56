"""The model's other files. These rules compare the tokenizer with files such as tokenizer_config.json."""

from collections.abc import Iterator

from tokviz.analysis.check.context import RuleContext
from tokviz.analysis.check.findings import Severity
from tokviz.analysis.check.rule import Violation, rule
from tokviz.analysis.parity import first_disagreements
from tokviz.engine.dialects import LIBRARY_RUNTIMES
from tokviz.errors import counted, quote
from tokviz.formats.json.paths import Keys
from tokviz.formats.sources.model_info import config_file, config_problem, role_files
from tokviz.runtimes.readers.transformers.overrides import find_overrides
from tokviz.runtimes.table import readable_files

_TOKENIZER, _MODEL, _GENERATION = "tokenizer_config.json", "config.json", "generation_config.json"
_JSON_FILES = (_TOKENIZER, "special_tokens_map.json", "added_tokens.json", _MODEL, _GENERATION)
_UNKNOWN = {"id": 0, "content": "<unk>", "special": True}
_UNKNOWN |= dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
_WITH_SPECIAL = {"added_tokens": [_UNKNOWN]}
_PADDING = {
    "strategy": {"Fixed": 8},
    "direction": "Right",
    "pad_id": 0,
    "pad_type_id": 0,
    "pad_token": "<unk>",
}


@rule("damaged-config", "error", {}, phase="folder", files={_TOKENIZER: '{"eos_token": "<unk>",}'})
def damaged_config(context: RuleContext) -> Iterator[Violation]:
    """A config file is not a JSON object in UTF-8.

    transformers reads these files strictly. A trailing comma, a byte order mark or an incomplete download
    makes it fail, although the tokenizers library still loads tokenizer.json.
    """
    for name in _JSON_FILES:
        if problem := config_problem(context.bundle, name):
            effect = "transformers cannot read the file. Repair it, or download it again."
            yield Violation((), f"{name} is damaged: {problem}.", effect, file=name, group=name)


@rule(
    "config-overrides-file",
    "warning",
    _WITH_SPECIAL,
    phase="folder",
    files={_TOKENIZER: {"added_tokens_decoder": {"0": {"content": "<unk>", "lstrip": True}}}},
)
def config_overrides_file(context: RuleContext) -> Iterator[Violation]:
    """A config file contradicts tokenizer.json.

    transformers applies the config on top of tokenizer.json, and programs that read only tokenizer.json do
    not. The same text then gets different ids in training and in serving. A token that only the config
    lists is a note.
    """
    has_own_rule = {token for token in context.info.roles.values() if context.tok.token_to_id(token) is None}
    for found in find_overrides(context.bundle, context.tok):
        if not (found.adds and found.target[1] in has_own_rule):
            group = found.file, found.keys[0] if not found.adds else ""
            severity: Severity | None = "note" if found.adds else None
            yield Violation(
                found.keys, found.message, found.effect, severity=severity, group=group, file=found.file
            )


@rule("missing-special-token", "warning", {}, phase="folder", files={_TOKENIZER: {"pad_token": "<pad>"}})
def missing_special_token(context: RuleContext) -> Iterator[Violation]:
    """A config file names a special token that is not in the vocabulary.

    transformers gives such a token a new id, for which the model may have no trained embedding. Other
    programs split its text like any other.
    """
    if context.tok.runtime not in LIBRARY_RUNTIMES:
        return  # transformers' classes add special tokens to the vocabularies of other formats by design
    for role, (token, file) in role_files(context.bundle).items():
        if token and context.tok.token_to_id(token) is None:
            message = f"{role} is {quote(token)}, which is not in the vocabulary."
            effect = "transformers gives it a new id, and the tokenizers library does not know it."
            yield Violation((role,), message, effect, file=file)


@rule(
    "pad-is-eos",
    "note",
    _WITH_SPECIAL,
    phase="folder",
    files={_TOKENIZER: {"eos_token": "<unk>", "pad_token": "<unk>"}},
)
def pad_is_eos(context: RuleContext) -> Iterator[Violation]:
    """The padding token is also the end-of-sequence token.

    This is common and harmless in generation. In fine-tuning, a collator that hides padding by its id also
    hides every real end-of-sequence token, so the model never learns to stop.
    """
    roles = context.info.roles
    if roles.get("pad_token") and roles["pad_token"] == roles.get("eos_token"):
        _, file = role_files(context.bundle).get("pad_token", ("", ""))
        yield Violation(
            ("pad_token",) if file else (),
            f"{quote(roles['pad_token'])} is both the padding token and the end-of-sequence token.",
            "If fine-tuning hides padding by its id, the model never learns to stop.",
            file=file,
        )


@rule(
    "stop-ids-disagree",
    "warning",
    _WITH_SPECIAL,
    phase="folder",
    files={_TOKENIZER: {"eos_token": "<unk>"}, _GENERATION: {"eos_token_id": 2}},
)
def stop_ids_disagree(context: RuleContext) -> Iterator[Violation]:
    """Generation does not stop at the tokenizer's end-of-sequence token.

    `generate` stops at the ids in generation_config.json. If training ends each answer with another token,
    the model writes on until it reaches the length limit.
    """
    tok, stop_ids, eos = context.tok, context.info.stop_ids, context.info.roles.get("eos_token", "")
    if tok.runtime not in LIBRARY_RUNTIMES or "eos_token_id" not in config_file(context.bundle, _GENERATION):
        return
    keys, stops = ("eos_token_id",), ", ".join(_named(context, id) for id in stop_ids[:5])
    if stop_ids and (id := tok.token_to_id(eos)) is not None and id not in stop_ids:
        message = f"Generation stops at {stops}, but the tokenizer's eos_token is {_named(context, id)}."
        yield Violation(keys, message, f"Generation goes on after {quote(eos)}.", file=_GENERATION)
    for id in (id for id in stop_ids if tok.id_to_token(id) is None):
        message, effect = f"No token has the stop id {id}.", "Generation never stops there."
        yield Violation(keys, message, effect, file=_GENERATION, group="no token")


def _named(context: RuleContext, id: int) -> str:
    token = context.tok.id_to_token(id)
    return f"id {id}" if token is None else f"id {id} ({quote(token)})"


@rule("ids-past-embeddings", "warning", {}, phase="folder", files={_MODEL: {"vocab_size": 2}})
def ids_past_embeddings(context: RuleContext) -> Iterator[Violation]:
    """Some ids are not below the model's `vocab_size`.

    The model has no embedding for such an id, and fails with an index error when a text contains its token.
    This usually means that tokens were added without `resize_token_embeddings`.
    """
    if (rows := _rows(context)) and (past := sorted(id for id in _ids(context) if id >= rows)):
        message = f"vocab_size is {rows:,}, but the tokenizer has {_named(context, past[0])}."
        effect = "The model has no embedding for that id, and fails on a text that contains the token."
        text = context.text_for(context.tok.id_to_token(past[0]) or "")
        yield Violation(_size_keys(context), message, effect, text=text, count=len(past), file=_MODEL)


@rule("spare-embeddings", "note", {}, phase="folder", files={_MODEL: {"vocab_size": 8}})
def spare_embeddings(context: RuleContext) -> Iterator[Violation]:
    """The model has embedding rows that no token uses.

    Many models round `vocab_size` up for speed. New tokens fit into the spare rows without resizing.
    """
    used = max(_ids(context), default=-1) + 1
    if (rows := _rows(context)) > used:
        message = f"vocab_size is {rows:,}, which leaves {counted(rows - used, 'spare row')}, from id {used}."
        effect = "If the model generates such an id, decoding skips it."
        yield Violation(_size_keys(context), message, effect, file=_MODEL)


def _rows(context: RuleContext) -> int:
    """Return the model's number of embedding rows, which is `vocab_size` in config.json, or 0 if unknown.

    The result is also 0 for a runtime that can number the tokens differently from transformers.
    """
    is_stated = _MODEL in context.bundle.files and context.tok.runtime in LIBRARY_RUNTIMES
    return (context.info.embedding_rows or 0) if is_stated else 0


def _ids(context: RuleContext) -> set[int]:
    return {*context.tok.model.vocabulary.tokens, *context.tok.added.by_id}


def _size_keys(context: RuleContext) -> Keys:
    is_top_level = "vocab_size" in config_file(context.bundle, _MODEL)
    return ("vocab_size",) if is_top_level else ("text_config", "vocab_size")


@rule(
    "readings-differ",
    "warning",
    _WITH_SPECIAL | {"padding": _PADDING},
    phase="slow",
    files={_TOKENIZER: {"tokenizer_class": "PreTrainedTokenizerFast"}},
)
def readings_differ(context: RuleContext) -> Iterator[Violation]:
    """Two programs give different ids for this model.

    A model that is trained with one program and served with another then sees other ids than it learned.
    A difference between tokenizers and transformers is a warning. A difference from another runtime is a
    note, because those often leave special tokens to the caller. `tokviz parity` gives the cause.
    """
    if len(readable_files(context.bundle)) < 2:
        return
    for runtime, label, text in first_disagreements(context.bundle):
        yield Violation(
            (),
            f"{label} gives other ids than {context.tok.dialect.label} for {quote(text)}.",
            f"Use one program everywhere, or run `tokviz parity` to see why {runtime} differs.",
            text=text,
            severity=None if {runtime, context.tok.runtime} <= set(LIBRARY_RUNTIMES) else "note",
            group=runtime,
        )
