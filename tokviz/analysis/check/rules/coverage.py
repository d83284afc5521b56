"""Unknown and dropped text. These rules find text that the model cannot turn into known tokens."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from tokviz.analysis.check.common_fixes import VOCAB, unknown_token_among, vocabulary_additions
from tokviz.analysis.check.context import CHARACTERS, RuleContext
from tokviz.analysis.check.findings import Fix
from tokviz.analysis.check.rule import EXAMPLE_BASE, Violation, rule
from tokviz.analysis.component_json import add_step
from tokviz.engine.models import BPE, Unigram, WordPiece
from tokviz.engine.models.bpe import CharEvent
from tokviz.engine.models.vocabulary import BYTE_TOKENS
from tokviz.engine.stages.decoders import byte_of_token
from tokviz.engine.text.byte_level import ALPHABET, UTF8_BYTES
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError, quote
from tokviz.formats.json.patch import put, rename
from tokviz.formats.json.schema import Json, closest

_STRANGE_WORDS = ("qzxjqzxj", "a" * 101)


def _bpe(*tokens: str, **options: object) -> Json:
    vocab = {token: id for id, token in enumerate(tokens)}
    return {"model": {"type": "BPE", "vocab": vocab, "merges": [], **options}}


def _uncovered(context: RuleContext, texts: Sequence[str] = CHARACTERS) -> list[str]:
    """Return the texts on which the model drops a part, gives the unknown token, or fails."""
    model, found = context.tok.model, dict[str, None]()
    for text, word in context.words(texts):
        try:
            if isinstance(model, BPE) and model.whole_word_id(word) is None:
                log: list[CharEvent] = []
                model.symbols(word, log)
                is_lost = any(outcome in ("dropped", "unknown") for _, _, outcome in log)
            else:
                is_lost = model.unknown_id in model.tokenize(word)[0]
        except TokvizError:
            is_lost = True
        found |= {text: None} if is_lost else {}
    return list(found)


def _named(char: str) -> str:
    return f"{quote(char)} (U+{ord(char):04X})" if char.isprintable() else f"U+{ord(char):04X}"


def _with_unknown_token(tok: Tokenizer, stated: str | None) -> Fix:
    """Return a fix that selects the vocabulary's unknown token, or adds one if there is none."""
    ids = tok.model.vocabulary.ids
    token = unknown_token_among([stated] if stated in tok.added.ids else [*ids, *tok.added.ids])
    token = token or ("<unk>" if stated is None else stated)
    edits = () if token in ids else vocabulary_additions(tok, [token])
    if isinstance(tok.model, Unigram):
        id = ids[token] if token in ids else next(e.keys[-1] for e in edits if e.value[0] == token)
        edits += (put(("model", "unk_id"), id),)
    elif token != stated:
        edits += (put(("model", "unk_token"), token),)
    if tok.token_to_id(token) is None:
        words = f"Add {quote(token)} with a new id, which a trained model will not know."
        return Fix(words, edits, changes_ids=True, guesses=True)
    return Fix(f"Use {quote(token)} as the unknown token.", edits, changes_ids=True, guesses=token != stated)


@rule("missing-unknown-token", "error", {"model": EXAMPLE_BASE["model"] | {"unk_token": "[UNK]"}})
def missing_unknown_token(context: RuleContext) -> Iterator[Violation]:
    """The unknown token is not in the vocabulary.

    The file loads, but encoding fails on the first text that needs the token. Listing the token in
    `added_tokens` is not enough. If no text needs the token, this is only a note.
    """
    tok, stated = context.tok, getattr(context.tok.model, "unk_token", None)
    if tok.unk_id is not None or (stated is None and isinstance(tok.model, BPE)):
        return
    keys = ("model", "unk_id" if stated is None else "unk_token")
    message = (
        "The model has no unknown token." if stated is None else f"{quote(stated)} is not in the vocabulary."
    )
    if stated and (meant := closest(stated, filter(None, [unknown_token_among(tok.model.vocab)]))):
        message = f"{message.removesuffix('.')}; did you mean {quote(meant)}?"
    fix = _with_unknown_token(tok, stated)
    texts = _uncovered(context, [*CHARACTERS, *context.probes, *_STRANGE_WORDS])
    if texts:
        yield Violation(
            keys, message, "The library fails on any text that the vocabulary does not cover.", fix, texts[0]
        )
    else:
        yield Violation(keys, message, "No text was found that needs it.", fix, severity="note")


@rule("byte-token-case", "warning", _bpe("?", "a", "<0x7a>", unk_token="?", byte_fallback=True))
def byte_token_case(context: RuleContext) -> Iterator[Violation]:
    """A byte token is written in lower-case hexadecimal.

    Byte fallback looks only for upper case, such as `<0x6C>`, so `<0x6c>` is never used.
    """
    tok, miscased = context.tok, _miscased(context.tok)
    if not miscased:
        return
    lost = _uncovered(context, [*"lmnoz", *CHARACTERS])
    char = next((char for char in lost if any(byte in miscased for byte in char.encode())), None)
    token = (
        miscased[next(b for b in char.encode() if b in miscased)] if char else next(iter(miscased.values()))
    )
    names = {token: BYTE_TOKENS[byte] for byte, token in miscased.items()}
    outcome = "is dropped" if tok.unk_id is None else "becomes unknown"
    yield Violation(
        (*VOCAB, token if isinstance(tok.model, BPE) else tok.model.vocabulary.ids[token]),
        f"{quote(token)} is in lower case, but byte fallback looks for {quote(names[token])}.",
        f"The token is never found, so {_named(char)} {outcome}."
        if char
        else "No text was found that needs it.",
        _renamed(context, names),
        char,
        severity=None if char else "note",
        count=len(miscased),
    )


def _miscased(tok: Tokenizer) -> dict[int, str]:
    """Return {byte: token} for the lower-case byte tokens, such as `<0x6c>`, that have no upper-case form."""
    if not tok.model.uses_byte_fallback:
        return {}
    vocabulary = tok.model.vocabulary
    found = ((byte_of_token(t.lower()), t) for t in vocabulary.ids if len(t) == 6 and t.startswith("<0"))
    return {byte: token for byte, token in found if byte is not None and vocabulary.byte_ids[byte] is None}


def _renamed(context: RuleContext, names: dict[str, str]) -> Fix | None:
    """Return a fix that renames tokens, or None if a merge uses one of them."""
    model = context.tok.model
    if isinstance(model, BPE):
        merged = {
            *model.table.lefts,
            *model.table.rights,
            *map(model.vocabulary.tokens.get, model.table.results),
        }
        if merged & names.keys():
            return None  # the tokens that are merged from them would need new names too
        edits = [rename((*VOCAB, old), new) for old, new in names.items()]
    else:
        edits = [put((*VOCAB, model.vocabulary.ids[old], 0), new) for old, new in names.items()]
    added = enumerate(context.tok.parts.added_tokens)
    edits += [put(("added_tokens", i, "content"), names[t.content]) for i, t in added if t.content in names]
    return Fix("Write them in upper case, so that byte fallback finds them.", tuple(edits), changes_ids=True)


@rule("byte-tokens-missing", "warning", _bpe("?", "a", "<0x7A>", unk_token="?", byte_fallback=True))
def byte_tokens_missing(context: RuleContext) -> Iterator[Violation]:
    """Byte fallback or the byte-level alphabet is missing some bytes.

    Both are meant to encode any text without the unknown token. Bytes that UTF-8 never uses are not required.
    """
    tok, miscased = context.tok, _miscased(context.tok)
    if tok.unk_id is None or "byte_fallback" not in tok.model.option_names():
        return
    absent = {byte: token for byte, token in _absent_bytes(tok).items() if byte not in miscased}
    lost = [char for char in _uncovered(context) if absent.keys() & set(char.encode())] if absent else []
    if lost:
        byte = next(byte for byte in lost[0].encode() if byte in absent)
        yield Violation(
            VOCAB,
            f"The vocabulary has no token {quote(absent[byte])} for the byte 0x{byte:02X}.",
            f"{_named(lost[0])} becomes the unknown token.",
            _with_bytes(tok, absent),
            lost[0],
            count=len(absent),
        )


def _absent_bytes(tok: Tokenizer) -> dict[int, str]:
    """Return {byte: token} for each byte token that the tokenizer needs but does not have."""
    if not tok.byte_level and not tok.model.uses_byte_fallback:
        return {}
    tokens = {byte: ALPHABET[byte] if tok.byte_level else BYTE_TOKENS[byte] for byte in sorted(UTF8_BYTES)}
    return {byte: token for byte, token in tokens.items() if token not in tok.model.vocabulary.ids}


def _with_bytes(tok: Tokenizer, absent: dict[int, str]) -> Fix:
    words = "Add the missing bytes with new ids, which a trained model will not know."
    return Fix(words, vocabulary_additions(tok, list(absent.values())), changes_ids=True, optional=True)


@rule("byte-fallback-off", "warning", _bpe("?", "a", "<0x7A>", unk_token="?"))
def byte_fallback_off(context: RuleContext) -> Iterator[Violation]:
    """The vocabulary has byte tokens, but byte fallback is off.

    Older converters from SentencePiece left this option out, so rare characters are lost.
    """
    model = context.tok.model
    if "byte_fallback" not in model.option_names() or model.uses_byte_fallback or context.tok.byte_level:
        return
    known = {byte for byte, id in enumerate(model.vocabulary.byte_ids) if id is not None}
    for char in [char for char in _uncovered(context) if known >= set(char.encode())][:1] if known else ():
        keys = ("model", "byte_fallback")
        message = (
            "Byte fallback is off, but the vocabulary has byte tokens such as "
            f"{BYTE_TOKENS[char.encode()[0]]}."
        )
        fix = Fix("Set it to true.", (put(keys, True),), changes_ids=True, guesses=True)
        yield Violation(
            keys, message, f"{_named(char)} is lost instead of being encoded as bytes.", fix, char
        )


@rule("marker-never-written", "warning", _bpe("?", "▁", "▁a", "▁b", "a", "b", unk_token="?"))
def marker_never_written(context: RuleContext) -> Iterator[Violation]:
    """Many tokens start with a marker that no step adds to the text.

    `Ġ` needs a ByteLevel step, `▁` needs a Metaspace step, and `##` needs the model's
    `continuing_subword_prefix`. Without that, those tokens are never used.
    """
    tok = context.tok
    ids, written = tok.model.vocabulary.ids, "".join(word for _, word in context.words(["a b c"]))
    for marker, (keys, fix) in _marker_fixes(context).items():
        if marker in written + tok.spelling.prefix or (tok.byte_level and marker != "##"):
            continue
        marked = [token for token in ids if token.startswith(marker) and token not in tok.added.ids]
        if len(marked) >= max(3, len(ids) / 10):
            token = next((t for t in marked if t[len(marker) :].isalpha()), marked[0])
            text = token.replace(marker, "a" if marker == "##" else "a ", 1)
            if ids[token] not in context.ids(text):
                message = f"{len(marked):,} tokens start with {quote(marker)}, but no step adds that marker."
                yield Violation(
                    keys, message, f"Plain text never produces a token such as {quote(token)}.", fix, text
                )


def _marker_fixes(context: RuleContext) -> dict[str, tuple[tuple[str, ...], Fix | None]]:
    """Return, for each of `Ġ`, `▁` and `##`, the path of the setting that adds it, and a fix or None."""
    fixes: dict[str, tuple[tuple[str, ...], Fix | None]] = {}
    keeps_spaces = " " in "".join(word for _, word in context.words(["a b"]))
    byte_level = {"type": "ByteLevel", "add_prefix_space": not keeps_spaces, "trim_offsets": True}
    byte_level["use_regex"] = not context.tok.parts.pre_tokenizers
    for marker, step in (("Ġ", byte_level), ("▁", {"type": "Metaspace", "replacement": "▁"})):
        edit = add_step(context.config, "pre_tokenizer", step)
        fix = Fix(f"Add a {step['type']} pre-tokenizer.", (edit,), changes_ids=True, guesses=True)
        fixes[marker] = ("pre_tokenizer",), fix if context.tok.format == "1.0" else None
    if isinstance(context.tok.model, WordPiece):
        keys = ("model", "continuing_subword_prefix")
        fixes["##"] = keys, Fix('Set it to "##".', (put(keys, "##"),), changes_ids=True, guesses=True)
    return fixes


@rule("characters-dropped", "warning", _bpe("a", "b"))
def characters_dropped(context: RuleContext) -> Iterator[Violation]:
    """BPE silently drops characters that it has no token for.

    Without an unknown token, such a character disappears. The characters on each side of it can then merge,
    and later offsets are wrong.
    """
    tok = context.tok
    if not isinstance(tok.model, BPE) or tok.model.unk_token is not None or not (lost := _uncovered(context)):
        return
    char = next((char for char in lost if not char.isspace()), lost[0])
    word = next((word for word in ("a", *context.own_words) if context.ids(word)), "")
    text, absent = word + char + word, _absent_bytes(tok)
    has_unknown = unknown_token_among([*tok.model.vocab, *tok.added.ids]) is not None
    fix = _with_bytes(tok, absent) if absent and not has_unknown else _with_unknown_token(tok, None)
    yield Violation(
        ("model", "unk_token"),
        f"There is no unknown token, and the vocabulary does not cover {_named(char)}.",
        f"The character is silently dropped: {quote(text)} gives the ids {quote(context.ids(text))}.",
        replace(fix, optional=not has_unknown),
        text,
    )


@rule("all-text-unknown", "error", _bpe("?", unk_token="?"))
def all_text_unknown(context: RuleContext) -> Iterator[Violation]:
    """No ordinary text produces a known token.

    The file loads but is useless. Even words from its own vocabulary become the unknown token, or are
    dropped.
    """
    tok = context.tok
    if not context.words(context.ordinary):
        return
    for text in (*context.ordinary, *(f" {word}" for word in context.own_words), *CHARACTERS[:9]):
        encoding = context.encode(text)
        if encoding is None or any(
            id != tok.unk_id and context.text_of(token).strip()
            for id, token in zip(encoding.ids, encoding.tokens, strict=True)
        ):
            return
    if not context.own_words and any(not token.special for token in tok.added.by_id.values()):
        return  # some tokenizers keep their whole vocabulary in added tokens
    keys, fix = VOCAB, None
    if isinstance(tok.model, WordPiece) and tok.model.is_too_long("abc"):
        keys = ("model", "max_input_chars_per_word")
        fix = Fix("Set it to 100.", (put(keys, 100),), changes_ids=True, guesses=True)
    text = context.ordinary[0]
    effect = f"All text is lost: {quote(text)} gives the ids {quote(context.ids(text))}."
    yield Violation(
        keys, "Neither English nor the vocabulary's own words give a known token.", effect, fix, text
    )
