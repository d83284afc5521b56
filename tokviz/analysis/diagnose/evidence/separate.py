"""Tells tied explanations apart, by running their replays on other texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from tokviz.analysis.diagnose.replay import Replay
from tokviz.engine.tokenizer import Tokenizer
from tokviz.formats.encode_input import EncodeInput

Ids = tuple[int, ...]
#: The forms of one explanation. They all give the given ids, but they can differ on other texts.
Forms = Sequence[Replay]

#: Model-written texts. The first ones are the easiest to type and to paste.
_PROBES = (
    *("Hello world", " Hello world", "Hello world ", "one  two   three", "  indented", "The Quick Fox"),
    *("a1 22 333 55555", "in  2024", "IT'S (ok).", "x+y=$5, a|b", "camelCase snake_case", "a-b/c...d!"),
    *("one\ntwo", "one\n\n two\n", "one\ttwo", "one\r\ntwo", "end.\n", "a\\nb", "unbelievably tokenized"),
    *("café Zoë", "cafe\u0301 Vie\u0323\u0302t", "ＡＢ ﬁne ①", "a  ½ ٣", "«oui» — “no”", "ΟΔΟΣ", "がぎ नमस्ते"),
    *("東京大学", "a𠮷b 𝐀x", "ok 👍 © €5", "a 🫨 b", "ｶﾞｲﾄﾞ", "a\u200bb so\u00adft", "a\u200db", "a\x85b"),
    *("a \ufeffb", "a \x1cb", "a\u00a0 b", "a\u2028b\u3000c", "a\x07b", "a ▁b", "\U00013000\U00013001 a"),
    "Gulls follow the old ferry across the bay, and then they all fly back to the lighthouse at seven.",
)
_LONGEST_OWN_TEXT = 60
_MOST_FORMS = 6
_MOST_JOINED = 6


@dataclass(frozen=True)
class Separation:
    """A text on which tied explanations give different ids."""

    text: str
    #: For each explanation, the ids that its forms predict. The likeliest form comes first.
    predictions: tuple[tuple[Ids, ...], ...]


def probe_texts(tokenizer: Tokenizer, given: EncodeInput) -> list[str]:
    """Return short texts that show most differences between tokenizers."""
    text = " ".join(given.sources)
    in_text = [token for token in tokenizer.added.ids if token.strip() and token in text][:3]
    layouts = ("a {} b", "a{}b", "a  {}  b", "{}a", "a{0}{0}")
    tokens = in_text or [token for token in tokenizer.added.ids if token.strip()][:2]
    return [*_PROBES, *(layout.format(token) for token in tokens for layout in layouts)]


def _inputs(texts: Sequence[str], given: EncodeInput) -> list[EncodeInput]:
    return [EncodeInput(text, None, given.add_special_tokens) for text in texts]


def _separations(tied: Sequence[Forms], texts: list[str], given: EncodeInput) -> list[Separation]:
    """Return the predictions for each text on which no replay fails."""
    inputs = _inputs(texts, given)
    by_form = [[form.ids_on(inputs) for form in forms[:_MOST_FORMS]] for forms in tied]
    found = []
    for index, text in enumerate(texts):
        rows = [[ids[index] for ids in forms] for forms in by_form]
        if all(None not in row for row in rows):
            found.append(
                Separation(text, tuple(tuple(dict.fromkeys(ids or () for ids in row)) for row in rows))
            )
    return found


def _told_apart(separation: Separation) -> tuple[int, int]:
    """Return how many pairs of explanations a text separates: (in all their forms, in their first form)."""
    pairs = list(combinations(separation.predictions, 2))
    return sum(not set(a) & set(b) for a, b in pairs), sum(a[0] != b[0] for a, b in pairs)


def separations(tokenizer: Tokenizer, given: EncodeInput, tied: Sequence[Forms]) -> list[Separation]:
    """Return the texts that separate most pairs of explanations, the best text first."""
    probes, own = probe_texts(tokenizer, given), " ".join(given.sources)
    found = sorted(_separations(tied, probes, given), key=_told_apart, reverse=True)
    best = [each.text for each in found[:_MOST_JOINED] if any(_told_apart(each))]
    # A text on which every explanation changes the ids is better: its ids can be diagnosed on their own.
    joined = [f"{a} {b}" for a in best for b in (*best, *probes[:6]) if a != b]
    if len(own) <= _LONGEST_OWN_TEXT:
        joined += [text for probe in best for text in (f"{own} {probe}", f"{probe} {own}")]
    found += _separations(tied, joined, given)
    unchanged = Replay.of(tokenizer, given).ids_on(_inputs([each.text for each in found], given))

    def merit(entry: tuple[Separation, Ids | None]) -> tuple[object, ...]:
        separation, ours = entry
        silent = sum(ours in forms for forms in separation.predictions)
        text = separation.text
        # Some programs refuse a special token in the text, or treat it as text.
        is_plain = not any(token in text for token in tokenizer.added.special_contents)
        is_typable = text.isprintable() and "\\" not in text
        return _told_apart(separation), -silent, is_plain, is_typable, text == text.strip(), -len(text)

    ranked = [each for each, _ in sorted(zip(found, unchanged, strict=True), key=merit, reverse=True)]
    return [each for each in ranked if _told_apart(each) == _told_apart(ranked[0]) and any(_told_apart(each))]


def disagreements(
    tokenizer: Tokenizer, reading: Replay, given: EncodeInput, tied: Sequence[Forms]
) -> list[tuple[int, int]]:
    """Return two error counts for each tied explanation, by comparing it with `reading` on test texts.

    The first counts the texts on which the explanation is wrong although the unchanged tokenizer is right.
    The second counts all texts on which the explanation is wrong.
    """
    inputs = _inputs(probe_texts(tokenizer, given), given)
    ours, theirs = Replay.of(tokenizer, given).ids_on(inputs), reading.ids_on(inputs)

    def errors(form: Replay) -> tuple[int, int]:
        wrong = [
            own == real
            for own, real, ids in zip(ours, theirs, form.ids_on(inputs), strict=True)
            if ids != real
        ]
        return sum(wrong), len(wrong)

    return [min(map(errors, forms[:_MOST_FORMS])) for forms in tied]
