"""Infers the encoding options that a golden file does not state."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

from tokviz.analysis.diagnose.replay import Replay
from tokviz.engine.encoding import Encoding
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import TokvizError
from tokviz.formats.encode_input import EncodeInput
from tokviz.formats.golden.cases import GoldenCase

_SAMPLE_SIZE = 300


@dataclass(frozen=True)
class InferredOptions:
    """The options for the cases that do not state their own."""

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

    def input(self, case: GoldenCase) -> EncodeInput | None:
        text = self.text(case)
        return None if text is None else EncodeInput(text, case.pair, self.special(case))

    def count_matches(self, tok: Tokenizer, cases: Sequence[GoldenCase]) -> int:
        found = ids_of(tok, list(map(self.input, cases)))
        return sum(ids == case.ids for ids, case in zip(found, cases, strict=True))


def ids_of(tok: Tokenizer, inputs: Sequence[EncodeInput | None]) -> list[tuple[int, ...] | None]:
    """Return the ids of each input, or None if there is no input or the tokenizer fails on it."""
    found = iter(Replay.of(tok, EncodeInput("")).ids_on([given for given in inputs if given]))
    return [next(found) if given else None for given in inputs]


def infer_options(tok: Tokenizer, cases: Sequence[GoldenCase]) -> tuple[InferredOptions, list[str]]:
    """Return the options under which the most cases match, and notes that tell the user about the choice."""
    sample = cases[:: max(len(cases) // _SAMPLE_SIZE, 1)]
    unstated = any(case.add_special_tokens is None for case in cases)
    has_both = any(case.text is not None and case.words is not None for case in cases)
    likely = _most_have_special_tokens(tok, sample)
    candidates = [
        InferredOptions(*each)
        for each in product((likely, not likely)[: 1 + unstated], (False, True)[: 1 + has_both])
    ]
    if len(candidates) == 1:
        return candidates[0], []
    counts = {options: options.count_matches(tok, sample) for options in candidates}
    best = max(candidates, key=counts.__getitem__)

    def share(options: InferredOptions) -> str:
        return f"{counts[options]:,}/{len(sample):,}"

    notes = []
    if unstated and any(processor.special_count(is_pair=False) for processor in tok.parts.post_processors):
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
    elif unstated:
        notes.append(
            "The file does not say whether special tokens were added; this tokenizer adds none to a text."
        )
    if has_both:
        words, text = (InferredOptions(best.add_special_tokens, from_words) for from_words in (True, False))
        notes.append(_words_or_text(share(words), share(text), counts[words] - counts[text]))
    return best, notes


def _words_or_text(words: str, text: str, lead: int) -> str:
    """Return a note on whether the cases were run from their "words" or from their "text".

    `lead` is how many more cases match with "words" than with "text".
    """
    if lead <= 0:
        return (
            f'The cases were run from "text", which gives {text}; "words" as pre-split input gives {words}.'
        )
    return (
        f'The cases were run from "words", which gives {words}. "text" gives {text}, because the ids were '
        "made from pre-split words: each word was encoded alone, without the space before it."
    )


def _most_have_special_tokens(tok: Tokenizer, cases: Sequence[GoldenCase]) -> bool:
    """Return whether most cases contain the ids that the template adds."""
    try:
        empty = tok.encode("").columns
    except TokvizError:
        return True
    added = set(empty.id[empty.attention == 1].tolist())
    return 2 * sum(added <= set(case.ids) for case in cases) >= len(cases)
