"""The decoder. These rules find a decoder that fails, is missing or does not restore the text."""

from collections.abc import Iterator
from itertools import islice

from tokviz.analysis.check.common_fixes import failing_component, without_step
from tokviz.analysis.check.context import RuleContext
from tokviz.analysis.check.findings import Fix
from tokviz.analysis.check.rule import Violation, rule
from tokviz.analysis.component_json import byte_level_decoder
from tokviz.engine.models import WordPiece
from tokviz.engine.stages import decoders
from tokviz.errors import TokvizError, quote
from tokviz.formats.json.patch import put
from tokviz.formats.json.schema import Json

_TEXTS = ("Hello world", "hello unbelievable tokenizers", "HEAT 42", "wörld", "東京", "🤗", "ꙮ")


@rule("decoder-fails", "error", {"decoder": {"type": "Strip", "content": "a", "start": 1, "stop": 1}})
def decoder_fails(context: RuleContext) -> Iterator[Violation]:
    """The decoder fails on the ids of a short text.

    For example, a Strip decoder with `stop` above 0 panics on a token that consists only of the character to
    strip.
    """
    tok = context.tok
    if not tok.parts.decoders:
        return
    strips = [step for step in tok.parts.decoders if isinstance(step, decoders.Strip) and step.stop]
    trials: list[tuple[str | None, list[int]]] = [(text, context.ids(text)) for text in context.probes]
    if strips:
        trials += [(step.content, context.ids(step.content)) for step in strips]
        ids = tok.model.vocabulary.ids | tok.added.ids
        short = sorted(ids, key=lambda token: (len(set(token)), len(context.text_of(token))))
        trials += [(None, [ids[token]]) for token in short[:2_000]]
    for text, ids_given in trials:
        try:
            tok.decode(ids_given, skip_special_tokens=False)
        except TokvizError as error:
            step, message = failing_component(tok, error)
            keys = step.keys if step else ("decoder",)
            fix = without_step(keys)
            if step in strips:
                keys = (*keys, "stop")
                fix = Fix("Set it to 0.", (put(keys, 0),), guesses=True)
            yield Violation(keys, message, f"Decoding the ids {quote(ids_given)} fails.", fix, text)
            return


@rule(
    "decoder-mismatch",
    "warning",
    {
        "model": {
            "type": "WordPiece",
            "vocab": {"?": 0, "a": 1, "##b": 2},
            "unk_token": "?",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
        "decoder": {"type": "Fuse"},
    },
)
def decoder_mismatch(context: RuleContext) -> Iterator[Violation]:
    """The decoder does not match the way that tokens are stored.

    The ids are right, but decoded text contains `Ġ`, `▁`, `##` or `<0xE6>`, or has wrong spaces. This is
    reported only if a matching decoder restores a sample text and the file's decoder does not.
    """
    tok = context.tok
    if tok.model.reads_bytes or any(isinstance(step, decoders.CTC) for step in tok.parts.decoders):
        return
    steps = _matching_steps(context)
    if not steps and not any(isinstance(step, decoders.ByteLevel2) for step in tok.parts.decoders):
        return
    matching = (
        {"type": "Sequence", "decoders": steps} if len(steps) > 1 else next(iter(steps), {"type": "Fuse"})
    )
    other = context.variant(decoder=matching)
    for text in _texts(context):
        ids = context.ids(text)
        if ids and _is_same(other.decode(ids), text) and not _is_same(decoded := tok.decode(ids), text):
            needed = " + ".join(step["type"] for step in steps) or "Fuse"
            present = " + ".join(step.type for step in tok.parts.decoders)
            start = f"The decoder is {present}" if present else "There is no decoder"
            yield Violation(
                ("decoder",),
                f"{start}, but these tokens need {needed}{' with other settings' * (present == needed)}.",
                f"The ids are right, but {quote(text)} decodes to {quote(decoded)}.",
                Fix(f"Decode with {needed}.", (put(("decoder",), matching),), drops_data=bool(present)),
                text,
            )
            return


@rule(
    "no-decoder",
    "warning",
    {
        "pre_tokenizer": None,
        "model": {"type": "BPE", "vocab": {"?": 0, " ": 1, "a": 2, "b": 3}, "merges": [], "unk_token": "?"},
    },
)
def no_decoder(context: RuleContext) -> Iterator[Violation]:
    """A subword model has no decoder.

    Without a decoder, the library joins all tokens with spaces, also inside a word. If the tokens contain
    their spaces, Fuse restores the text. If nothing marks where a word starts, no decoder can, and this is
    only a note. Tokens with a marker such as `##` are reported by `decoder-mismatch`.
    """
    tok = context.tok
    if tok.config.get("decoder") is not None or not tok.model.splits_words or tok.model.reads_bytes:
        return
    if _matching_steps(context):
        return
    fused, words = context.variant(decoder={"type": "Fuse"}), context.own_words[:6]
    for word in ["unbelievable", "tokenizers", *(first + second for first in words for second in words)]:
        if len(ids := context.ids(word)) > 1 and _is_same(fused.decode(ids), word):
            is_restored = _is_same(fused.decode(context.ids(f"{word} {word}")), f"{word} {word}")
            fix = Fix("Decode with Fuse.", (put(("decoder",), {"type": "Fuse"}),))
            effect = f"The ids are right, but {quote(word)} decodes to {quote(tok.decode(ids))}."
            lost = " Fuse would join these tokens, but would not restore the spaces between words."
            yield Violation(
                ("decoder",),
                "The model splits words into tokens, but there is no decoder to join them.",
                effect if is_restored else effect + lost,
                fix if is_restored else None,
                word,
                severity=None if is_restored else "note",
            )
            return


def _is_same(decoded: str, text: str) -> bool:
    return decoded.strip().lower() == text.lower()


def _texts(context: RuleContext) -> list[str]:
    """Return sample texts to decode, including words of several tokens and texts of several words."""
    spelling, words = context.tok.spelling, context.own_words
    tails = (t for t in context.tok.model.vocabulary.ids if spelling.prefix and spelling.read(t).continues)
    joined = [word + context.text_of(tail) for tail in islice(tails, 3) for word in words[:3]]
    plain = [word for word in words if word.isalnum()]
    pairs = [f"{word} {word}" for word in plain[:3]]
    return [*_TEXTS, *pairs, *joined, *plain]


def _matching_steps(context: RuleContext) -> list[Json]:
    """Return the decoder steps that undo what the normalizer, the pre-tokenizer and the model do."""
    tok = context.variant(decoder=None)
    spelling, steps = tok.spelling, list[Json]()
    if spelling.byte_level:
        steps.append(byte_level_decoder(tok.format))
    elif spelling.byte_tokens:
        steps.append({"type": "ByteFallback"})
    if spelling.suffix:
        is_fused = spelling.byte_level
        steps.append(
            _to_space(spelling.suffix) if is_fused else {"type": "BPEDecoder", "suffix": spelling.suffix}
        )
    elif spelling.prefix and (isinstance(tok.model, WordPiece) or not steps):
        steps.insert(0, {"type": "WordPiece", "prefix": spelling.prefix, "cleanup": not steps})
    if marker := spelling.space_marker.strip():
        is_prepended = any(word.startswith(marker) for _, word in context.words(["a"]))
        if not steps:
            scheme = "always" if is_prepended else "never"
            return [{"type": "Metaspace", "replacement": marker, "prepend_scheme": scheme}]
        strip = {"type": "Strip", "content": " ", "start": 1, "stop": 0}
        steps += [_to_space(marker), {"type": "Fuse"}, *([strip] if is_prepended else [])]
    return steps


def _to_space(text: str) -> Json:
    return {"type": "Replace", "pattern": {"String": text}, "content": " "}
