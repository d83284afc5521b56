"""Truncation and padding. These rules find settings that fail, are costly, or were left in the file."""

from collections.abc import Iterator

from tokviz.analysis.check.context import RuleContext
from tokviz.analysis.check.findings import Fix
from tokviz.analysis.check.rule import Violation, rule
from tokviz.engine.stages.length import Truncation
from tokviz.errors import TokvizError, quote
from tokviz.formats.json.patch import put
from tokviz.formats.json.schema import Json
from tokviz.limits import max_padded_tokens

#: A failure on a text of up to this many tokens is an error. On a longer text it is a warning.
_SHORT = 64
_LONGEST_SHOWN = 10_000
#: A stride is reported as costly if it copies each token into this many overflow windows.
_COPIES = 20

_STRIDE = ("truncation", "stride")
_NO_STRIDE = Fix("Set stride to 0.", (put(_STRIDE, 0),), guesses=True)
_NO_TRUNCATION = Fix("Turn truncation off.", (put(("truncation",), None),), True, drops_data=True)
_NO_PADDING = Fix("Turn padding off.", (put(("padding",), None),), True, drops_data=True)


def _truncation(max_length: int, stride: int = 0) -> Json:
    return {"truncation": {"max_length": max_length, "strategy": "LongestFirst", "stride": stride}}


def _padding(length: int) -> Json:
    token = {"pad_id": 0, "pad_type_id": 0, "pad_token": "<unk>"}
    return {"padding": {"strategy": {"Fixed": length}, "direction": "Right", **token}}


def _room(context: RuleContext, truncation: Truncation, *, is_pair: bool = False) -> int:
    """Return how many tokens `max_length` leaves for the text after the special tokens."""
    steps = context.tok.parts.post_processors
    return truncation.max_length - sum(step.special_count(is_pair=is_pair) for step in steps)


def _longer_than(context: RuleContext, tokens: int) -> str | None:
    """Return a sample text that has more than this many tokens, or None if none is found."""
    for word in ("a", *context.own_words[:3]) if tokens <= _LONGEST_SHOWN else ():
        if len(context.ids(text := " ".join([word] * (tokens + 1)))) > tokens:
            return text
    return None


@rule("impossible-truncation", "error", _truncation(2, stride=2))
def impossible_truncation(context: RuleContext) -> Iterator[Violation]:
    """The truncation settings cannot work.

    The special tokens count towards `max_length`, and `stride` must be less than the length that remains for
    the text. This is a warning if the library only skips truncation, or only fails on long pairs.
    """
    truncation, dialect = context.tok.truncation, context.tok.dialect
    if truncation is None:
        return
    room, keys = _room(context, truncation), ("truncation", "max_length")
    text, limit = _longer_than(context, max(room, truncation.max_length * (room < 0))), truncation.max_length
    if room < 0 and dialect.short_max_length_disables_truncation:
        message = f"{limit} is less than the {limit - room} special tokens that every text gets."
        yield Violation(
            keys,
            message,
            "The library then does not truncate at all.",
            _NO_TRUNCATION,
            text,
            severity="warning",
        )
    elif room <= 0:
        yield Violation(
            keys,
            f"{limit} leaves no room for the text.",
            "Every text is truncated to nothing.",
            _NO_TRUNCATION,
            text,
        )
    elif truncation.stride >= room and dialect.fails_on_long_stride:
        message = f"{truncation.stride:,} is not less than the {room:,} tokens that a text may keep."
        yield Violation(
            _STRIDE, message, "The library panics on any text that needs truncation.", _NO_STRIDE, text
        )
    else:
        yield from _truncation_failures(context, truncation, text)


def _truncation_failures(
    context: RuleContext, truncation: Truncation, text: str | None
) -> Iterator[Violation]:
    """Yield a violation if the truncation strategy or the stride fails on some single texts or pairs."""
    keys, room = ("truncation", "strategy"), _room(context, truncation, is_pair=True)
    longest_first = Fix('Set it to "LongestFirst".', (put(keys, "LongestFirst"),), True, guesses=True)
    is_short = truncation.max_length <= _SHORT
    if truncation.strategy == "OnlySecond":
        effect = "The library fails on a single text that needs truncation."
        message = '"OnlySecond" can only truncate the second text of a pair.'
        fix = longest_first if is_short else None
        yield Violation(keys, message, effect, fix, text, severity=None if is_short else "warning")
    elif truncation.strategy == "OnlyFirst" and is_short:
        message = (
            f'"OnlyFirst" cannot fit a pair into {truncation.max_length} tokens if the second text fills '
            "them."
        )
        if _fails(context, text, text):
            yield Violation(keys, message, "The library fails on such a pair.", longest_first, text, text)
    elif truncation.stride >= room // 2 > 0 and _fails(context, text, text):
        message = (
            f"{truncation.stride:,} is not less than the {room // 2:,} tokens that each text of a pair may "
            "keep."
        )
        effect = "The library panics on a pair in which both texts need truncation."
        yield Violation(
            _STRIDE, message, effect, _NO_STRIDE, text, text, severity=None if is_short else "warning"
        )
    elif room <= 1 and _fails(context, text, text):
        message = f"{truncation.max_length} leaves a pair too little room for this stride."
        yield Violation(
            _STRIDE, message, "The library panics on a pair that needs truncation.", _NO_STRIDE, text, text
        )


def _fails(context: RuleContext, text: str | None, pair: str | None) -> bool:
    """Return whether truncation fails on this input."""
    try:
        context.variant(padding=None).encode(text or "", pair)
    except TokvizError as error:
        return str(error).startswith("truncation")
    return False


@rule("costly-stride", "warning", _truncation(512, stride=511))
def costly_stride(context: RuleContext) -> Iterator[Violation]:
    """The overflow windows overlap almost completely.

    `stride` is the overlap between windows, not the distance between their starts. The library builds every
    window on every call.
    """
    if (truncation := context.tok.truncation) is None:
        return
    room = _room(context, truncation)
    if (step := room - truncation.stride) > 0 and room / step >= _COPIES:
        message = (
            f"Windows of {room:,} tokens overlap by {truncation.stride:,}, so each advances by only {step:,}."
        )
        effect = (
            f"Each token of a long text is copied into {room // step:,} windows, which can take gigabytes."
        )
        yield Violation(_STRIDE, message, effect, _NO_STRIDE, _longer_than(context, 2 * room))


@rule("huge-padding", "error", _padding(100_000_000))
def huge_padding(context: RuleContext) -> Iterator[Violation]:
    """Every text is padded to millions of tokens.

    The library needs about 100 bytes for each token, so encoding even one character can exhaust memory.
    """
    if (padding := context.tok.padding) is None:
        return
    for key, length in (
        ("strategy", padding.fixed_length),
        ("pad_to_multiple_of", padding.pad_to_multiple_of),
    ):
        if length and length > max_padded_tokens(0):
            message = f"Every text is padded to {length:,} tokens."
            value = "BatchLongest" if key == "strategy" else None
            fix = Fix(f"Set it to {quote(value)}.", (put(("padding", key), value),), True, drops_data=True)
            yield Violation(("padding", key), message, "Encoding anything can exhaust memory.", fix, "a")
            return


@rule("stored-truncation", "note", _truncation(4))
def stored_truncation(context: RuleContext) -> Iterator[Violation]:
    """Truncation is stored in the file.

    The setting is often left over from training. `tokenizers` applies it, but transformers truncates only
    when asked to.
    """
    if (truncation := context.tok.truncation) and (room := _room(context, truncation)) > 0:
        message = f"The file truncates every text to {truncation.max_length:,} tokens."
        effect = "The rest of a longer text gets no ids, with no warning."
        yield Violation(("truncation",), message, effect, _NO_TRUNCATION, _longer_than(context, room))


@rule("stored-padding", "note", _padding(8))
def stored_padding(context: RuleContext) -> Iterator[Violation]:
    """Padding is stored in the file.

    The setting is often left over from training. `tokenizers` applies it, but transformers pads only when
    asked to.
    """
    if padding := context.tok.padding:
        length = padding.fixed_length
        target = "the longest text in its batch" if length is None else f"{length:,} tokens"
        effect = f"A shorter text is padded with id {padding.pad_id}."
        text = None if length is None else "a"
        yield Violation(("padding",), f"The file pads every text to {target}.", effect, _NO_PADDING, text)
