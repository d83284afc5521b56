"""What a golden file leaves unsaid, worked out for each of its lists as a whole."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from tokviz.engine.encoding import Encoding
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.formats.golden.cases import GoldenCase

_SAMPLE = 300


@dataclass(frozen=True)
class InferredOptions:
    """How to run the cases that leave a choice."""

    add_special_tokens: bool
    from_words: bool

    def special(self, case: GoldenCase) -> bool:
        return self.add_special_tokens if case.add_special_tokens is None else case.add_special_tokens

    def text(self, case: GoldenCase) -> str | tuple[str, ...] | None:
        return case.words if case.text is None or (self.from_words and case.words is not None) else case.text

    def encode(self, tok: Tokenizer, case: GoldenCase) -> Encoding:
        text = self.text(case)
        assert text is not None
        return tok.encode(text, case.pair, add_special_tokens=self.special(case))

    def count_matches(self, tok: Tokenizer, cases: Sequence[GoldenCase]) -> int:
        count = 0
        for case in cases:
            try:
                count += self.text(case) is not None and tuple(self.encode(tok, case).ids) == case.ids
            except TokvizError:
                continue
        return count


def infer_options(tok: Tokenizer, cases: Sequence[GoldenCase]) -> tuple[InferredOptions, list[str]]:
    """The reading under which most ids match, and the sentences that say so."""
    sample = cases[:: max(len(cases) // _SAMPLE, 1)]
    unsaid = any(case.add_special_tokens is None for case in cases)
    has_both = any(case.text is not None and case.words is not None for case in cases)
    likely = _look_framed(tok, sample)
    readings = [
        InferredOptions(*each)
        for each in product((likely, not likely)[: 1 + unsaid], (False, True)[: 1 + has_both])
    ]
    if len(readings) == 1:
        return readings[0], []
    counts = {reading: reading.count_matches(tok, sample) for reading in readings}
    best = max(readings, key=counts.__getitem__)

    def share(reading: InferredOptions) -> str:
        return f"{counts[reading]:,}/{len(sample):,}"

    notes = []
    if unsaid and any(processor.special_count(is_pair=False) for processor in tok.parts.post_processors):
        other = InferredOptions(not best.add_special_tokens, best.from_words)
        how = "with" if best.add_special_tokens else "without"
        why = (
            f"that gives {share(best)}, and the other way {share(other)}"
            if counts[best] > counts[other]
            else f"most lists {'have' if likely else 'lack'} the template's ids"
        )
        notes.append(
            f"The file does not say whether special tokens were added. It was run {how} them: {why}."
        )
    elif unsaid:
        notes.append(
            "The file does not say whether special tokens were added; this tokenizer adds none to a text."
        )
    if has_both:
        words, text = (InferredOptions(best.add_special_tokens, from_words) for from_words in (True, False))
        notes.append(_words_or_text(share(words), share(text), counts[words] - counts[text]))
    return best, notes


def _words_or_text(words: str, text: str, lead: int) -> str:
    if lead <= 0:
        return (
            f'The cases were run from "text", which gives {text}; "words" as pre-split input gives {words}.'
        )
    return (
        f'The cases were run from "words", which gives {words}. "text" gives {text}, because the ids were '
        "made from pre-split words: each word was encoded alone, without the space before it."
    )


def _look_framed(tok: Tokenizer, cases: Sequence[GoldenCase]) -> bool:
    """Whether most lists hold the ids that the template adds."""
    try:
        frame = tok.encode("").columns
    except TokvizError:
        return True
    added = set(frame.id[frame.attention == 1].tolist())
    return 2 * sum(added <= set(case.ids) for case in cases) >= len(cases)
