"""Names the step and the setting that are responsible for one change in a round trip."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from tokviz.analysis.decode.snapshots import LEFT_OVER, SKIPPING
from tokviz.engine.config.stages import STAGES
from tokviz.engine.stages.normalizers import BertNormalizer
from tokviz.engine.text.pieces import Pieces
from tokviz.engine.trace import Step, Trace

#: By a step's type: the setting that makes the step add text, and the one that makes it change text.
_SETTINGS: dict[tuple[str, str | None], tuple[str, str]] = {
    ("normalizer", "Prepend"): ("prepend", ""),
    ("normalizer", "Replace"): ("pattern", "pattern"),
    ("normalizer", "Precompiled"): ("precompiled_charsmap", "precompiled_charsmap"),
    ("normalizer", "CharacterMap"): ("precompiled_charsmap", "precompiled_charsmap"),
    ("piece_normalizer", "Metaspace"): ("prepend", "replacement"),
    ("pre_tokenizer", "ByteLevel"): ("add_prefix_space", ""),
    ("pre_tokenizer", "Metaspace"): ("prepend_scheme", "replacement"),
    ("pre_tokenizer", "Split"): ("", "behavior"),
    ("pre_tokenizer", "Punctuation"): ("", "behavior"),
    ("pre_tokenizer", "CharDelimiterSplit"): ("", "delimiter"),
    ("truncation", None): ("", "max_length"),
    ("padding", None): ("pad_token", ""),
    ("decoder", "Metaspace"): ("", "prepend_scheme"),
    ("decoder", "Replace"): ("pattern", "pattern"),
    ("decoder", "WordPiece"): ("", "cleanup"),
    ("decoder", "BPEDecoder"): ("suffix", "suffix"),
}
_BERT_OPTIONS = ("clean_text", "handle_chinese_chars", "strip_accents", "lowercase")


@dataclass(frozen=True)
class Blame:
    """The step and the settings that cause one change in a round trip, with a sentence for the user."""

    stage: str
    #: The step's JSON `type`, and its place in the file.
    component: str | None
    path: str
    #: The options that make the step do this. It is empty if the step always does it.
    settings: tuple[str, ...]
    sentence: str


def blame(trace: Trace, step: Step | str, sequence: int, start: int, old: str, new: str) -> Blame:
    """Return the `Blame` for a `step` that makes the source text `old`, at `start`, decode as `new`."""
    if isinstance(step, str):
        return _WITHOUT_STEP[step]
    if (marker := trace.tokenizer.spelling.space_marker) and set(old) == {marker}:
        sentence = f"The vocabulary writes a space as {marker}, so a real {marker} is treated as a space."
        return Blame("decoder", None, "decoder", (), sentence)
    if old == " " and not new and step.stage == "pre_tokenizer":
        step = _cleaning_decoder(trace, trace.sources[sequence][start + 1 : start + 2]) or step
    settings = _settings(trace, step, start, old)
    verb = "changes" if old and new else "removes" if old else "adds"
    because = f", because of {' and '.join(settings)}" if settings else ""
    sentence = (
        _special_sentence(trace, step, sequence, start, old, new) or f"{_name(step)} {verb} it{because}."
    )
    return Blame(step.stage, step.component, step.path, settings, sentence)


_WITHOUT_STEP = {
    SKIPPING: Blame(
        "decoder",
        None,
        "",
        ("skip_special_tokens",),
        "It is a special token, and skip_special_tokens leaves those out.",
    ),
    LEFT_OVER: Blame("decoder", None, "decoder", (), "No decoder turns this stored form back into text."),
}


def _cleaning_decoder(trace: Trace, following: str) -> Step | None:
    """Return the WordPiece decoder's step if its `cleanup` removed a space before `following`, or None."""
    last = trace.steps[-1]
    cleans = last.component == "WordPiece" and isinstance(last.config, dict) and last.config.get("cleanup")
    return last if cleans and following and following in ".?!," else None


def _name(step: Step) -> str:
    label = STAGES[step.stage].label
    return f"The {step.component} {label}" if step.component else label.capitalize()


def _settings(trace: Trace, step: Step, start: int, old: str) -> tuple[str, ...]:
    component: Any = next((c for c in trace.tokenizer.parts.components if c.path == step.path), None)
    if isinstance(component, BertNormalizer):
        return _bert_settings(component, old)
    if step.stage == "added_tokens":
        return ("rstrip",) if _follows_token(step, start) else ("lstrip",)
    if step.component == "Strip":
        names = ("start", "stop") if step.stage == "decoder" else ("strip_left", "strip_right")
        is_on = [bool(getattr(component, name)) for name in names]
        at_start = not trace.sources[0][:start].strip() if all(is_on) else is_on[0]
        return (names[0 if at_start else 1],)
    if step.stage == "model":
        return ("vocab",)
    setting = _SETTINGS.get((step.stage, step.component), ("", ""))[bool(old)]
    return (setting,) if setting and (setting != "cleanup" or (component.cleanup and old.isspace())) else ()


@lru_cache(maxsize=4096)
def _bert_settings(normalizer: BertNormalizer, old: str) -> tuple[str, ...]:
    """Return the BertNormalizer options that are on, and that would change the text `old` on their own."""
    is_on = {name: getattr(normalizer, name) for name in _BERT_OPTIONS} | {
        "strip_accents": normalizer.strips_accents
    }

    def changes(name: str) -> bool:
        alone = normalizer.model_copy(update={option: option == name for option in _BERT_OPTIONS})
        return "".join(alone.apply(Pieces.of([old])).texts) != old

    return (
        tuple(name for name in _BERT_OPTIONS if is_on[name] and changes(name))
        if old
        else ("handle_chinese_chars",)
    )


def _follows_token(step: Step, position: int) -> bool:
    """Return whether an added token absorbed the whitespace at this position on its right, not its left."""
    for piece in step.pieces:
        if piece.id is not None and piece.span[0] <= position < piece.span[1]:
            return bool(piece.text[: position - piece.span[0]].strip())
    return False


def _special_sentence(trace: Trace, step: Step, sequence: int, start: int, old: str, new: str) -> str | None:
    """Return a specific explanation, such as "the model has no token for it", or None if there is none."""
    if step.stage == "model":
        has_unknown = trace.tokenizer.unk_id in step.pieces.ids
        fate = "gives the unknown token" if has_unknown else "drops it"
        return f"{_name(step)} has no token for it, and {fate}."
    if step.stage == "added_tokens":
        (flag,) = _settings(trace, step, start, old)
        return f"The added token beside it takes the whitespace, because of {flag}."
    if step.stage == "decoder":
        return _decoder_sentence(trace, step, sequence, start, old, new)
    if step.stage == "pre_tokenizer" and old.isspace() and new == " ":
        return f"{_name(step)} removes the whitespace, and decoding puts one space there."
    if not old and new.isspace() and start and _starts_piece(trace.encoding_steps[1], sequence, start):
        setting = "".join(f", because of {name}" for name in _settings(trace, step, start, old))
        return f"{_name(step)} also adds a space after an added token{setting}."
    return None


def _decoder_sentence(trace: Trace, step: Step, sequence: int, start: int, old: str, new: str) -> str | None:
    if step.component is None and step.path == "decoder":
        return "The file has no decoder, so the tokens are joined with spaces as they are stored."
    if step.component in ("CTC", "CTCCollapse") and old and not new and not old.isspace():
        return f"{_name(step)} merges repeated tokens, so a double letter needs a blank token between."
    if not old and new == " " and step.component in ("WordPiece", "BPEDecoder"):
        splitter = next((s for s in trace.encoding_steps[1:] if _starts_piece(s, sequence, start)), None)
        if splitter is not None and splitter.component:
            return (
                f"{_name(splitter)} splits the text here, and t{_name(step)[1:]} puts a space between words."
            )
    return None


def _starts_piece(step: Step, sequence: int, position: int) -> bool:
    """Return whether a step before the model has a piece that starts at a position."""
    pieces = step.pieces
    is_text = isinstance(pieces.state, Pieces)
    return is_text and bool(((pieces.sequences == sequence) & (pieces.starts == position)).any())
