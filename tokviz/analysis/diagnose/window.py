"""Tests a cause on the region around the first difference, before a long text is encoded in full."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from rapidfuzz.distance import Levenshtein

from tokviz.analysis.diagnose.given_ids import GivenIds, common_prefix
from tokviz.analysis.diagnose.replay import Replay
from tokviz.errors import TokvizError
from tokviz.formats.json.patch import put

_TOKENS_BEFORE = 12
#: A cause must help in the small region and then in the large one, so that few wrong causes are tried on the
#: whole text.
REGION_CHARS = (300, 6_000)


class Window:
    """A short span of a replay's text around the first difference, and the given ids for that span."""

    def __init__(self, replay: Replay, given_ids: GivenIds, chars: int) -> None:
        columns, theirs = replay.columns, given_ids.ids
        first = common_prefix(replay.ids, theirs) + replay.trim[0]
        written = np.flatnonzero(columns.source >= 0)
        before = int(np.searchsorted(written, first)) - _TOKENS_BEFORE
        source, start, place = 0, 0, int(written[0]) if len(written) else 0
        if len(written) and (before > 0 or columns.source_start[place] > chars / 2):
            place = int(written[max(before, 0)])
            source, start = int(columns.source[place]), int(columns.source_start[place])
        words = tuple(_span_texts(replay, source, start, chars))
        is_split = not isinstance(replay.given.texts[source >= replay.given.first_count], str)
        unlimited = replay.edit(put(("truncation",), None), put(("padding",), None))
        text = words if is_split else "".join(words)
        self.replay = replace(unlimited, text=text, pair=None, add_special_tokens=False, trim=(0, 0))
        self._source, self._start, self._whole = source, start, replay
        self._theirs = theirs[max(place - replay.trim[0], 0) :][: 8 * chars].tolist()
        self._reaches_end = len(replay.given.sources[source]) - start <= chars if words else True

    def split_like(self, split: Replay) -> Replay:
        """Return the window's replay, with its text split at the same position as in the replay `split`."""
        pairs = zip(self._whole.given.sources, split.given.sources, strict=False)
        source, place = next((i, len(part)) for i, (whole, part) in enumerate(pairs) if whole != part)
        words, index = self.replay.given.sources, source - self._source
        if not 0 <= index < len(words):
            return self.replay
        place -= 0 if index else self._start
        parts = words[index][:place], words[index][place:]
        return replace(self.replay, text=(*words[:index], *parts, *words[index + 1 :]))

    def distance(self, replay: Replay) -> int:
        """Return the edit distance from a replay's ids to the best-matching prefix of the given ids."""
        try:
            ours = replay.ids.tolist()
        except TokvizError:
            return 2**32
        if self._reaches_end and len(self._theirs) < 2 * len(ours) + 50:
            return Levenshtein.distance(ours, self._theirs)
        ours = ours[: len(self._theirs)]
        slack = len(ours) // 4 + 8
        ends = range(max(len(ours) - slack, 0), len(ours) + slack, 1 + slack // 16)
        best = min(ends, key=lambda end: Levenshtein.distance(ours, self._theirs[:end]))
        near = range(max(best - slack // 16, 0), best + slack // 16 + 1)
        return min(Levenshtein.distance(ours, self._theirs[:end]) for end in near)


def _span_texts(replay: Replay, source: int, start: int, chars: int) -> Iterator[str]:
    """Yield up to `chars` characters from a position, without crossing into the second text of a pair."""
    own = replay.given.first_count
    for text in replay.given.sources[source : own if source < own else None]:
        yield (part := text[start : start + chars])
        start, chars = 0, chars - len(part) - 1
        if chars <= 0:
            return
