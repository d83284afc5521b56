"""The view of a trace: the tokens, and a stepper through the steps that produced them."""

import bisect
import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from tokviz.analysis.decode.round_trip import is_lossless, round_trip_changes
from tokviz.engine.text.pieces import Pieces
from tokviz.engine.text.token_columns import TokenColumns
from tokviz.engine.trace import Step, Trace
from tokviz.views.core.paging import NOTEBOOK_PAGES, PART_CHARS, Part
from tokviz.views.core.view import View
from tokviz.views.elements.token_chip import Record
from tokviz.views.encode.tokens import TokenPager
from tokviz.views.trace.explained import NOTEBOOK_BYTES, with_explanations
from tokviz.views.trace.round_trip import compare_round_trip, grouped_causes
from tokviz.views.trace.stepper import decode_part, decoder_stage, text_stage

# This is about 100 kB of English text, and gives a file of a few megabytes.
EXPORTED_PAGES = 50
_SHOWN_PLACES = 8
_JSON_CHARS = 3_000
_JSON_ADDED_TOKENS = 10

_STAGE_NAMES = {
    "input": "Input",
    "added_tokens": "Added tokens",
    "normalizer": "Normalizer",
    "piece_normalizer": "Piece normalizer",
    "pre_tokenizer": "Pre-tokenizer",
    "model": "Model",
    "truncation": "Truncation",
    "post_processor": "Post-processor",
    "padding": "Padding",
    "decoder": "Decoder",
}


def trace_view(trace: Trace, *, pages: int = 1) -> View:
    return TraceViews(trace).view(pages=pages)


def notebook_view(trace: Trace) -> View:
    return with_explanations(trace_view(trace, pages=NOTEBOOK_PAGES), trace, budget=NOTEBOOK_BYTES)


def export_page(trace: Trace) -> str:
    """Return the trace as one interactive HTML file that works offline."""
    return with_explanations(trace_view(trace, pages=EXPORTED_PAGES), trace).to_page()


class TraceViews:
    """Builds the view of one trace, a page at a time. It divides the text into pages only once."""

    def __init__(self, trace: Trace) -> None:
        model_tokens = next(step.pieces.state for step in trace.steps if step.stage == "model")
        assert isinstance(model_tokens, TokenColumns)
        self.trace, self._pager = trace, TokenPager(trace.encoding, model_tokens)
        self.axis = self._pager.axis
        self._failed = trace.steps[-1].error is not None
        self._lossless = not self._failed and is_lossless(trace.sources, trace.decoded)

    def page_at(self, position: int) -> int:
        """Return the number of the page that contains a position in the joined source texts."""
        return bisect.bisect_right(self._pager.parts, position, key=lambda part: part.start) - 1

    def is_last_step(self, key: object) -> bool:
        """Return whether a key from the view's state names the step that shows the round trip."""
        return key == f"decoder:{len(self.trace.steps) - len(self.trace.encoding_steps)}"

    def view(
        self,
        *,
        page: object = 0,
        pages: int = 1,
        panels: Sequence[Record] = (),
        causes: bool = True,
        stage_limit: float = math.inf,
    ) -> View:
        """Return a view of `pages` parts from `page` on. `panels` are tabs: `{key, title, explains}`.

        Without `causes`, the last step has a button that asks for the causes of a failed round trip.
        A part with more tokens than `stage_limit` has no stages. That is for previews while the user types.
        """
        payload = self._pager.overview()
        verdict = "fails" if self._failed else "exact" if self._lossless else "lossy"
        payload["figures"].append(
            {"label": "round trip", "value": verdict, "tone": "good" if self._lossless else "bad"}
        )
        payload.update(steps=list(step_records(self.trace.steps)), panels=list(panels))
        payload["parts"] = [self._part(part, causes, stage_limit) for part in self._pager.chosen(page, pages)]
        name = self.trace.tokenizer.name
        return View("trace/view", payload, f"Trace through {name}" if name else "Trace")

    def _part(self, part: Part, causes: bool, stage_limit: float) -> Record:
        record = self._pager.tokens(part)
        if len(record["tokens"]) > stage_limit:
            return record
        tokenizer, tokens = self.trace.tokenizer, [token for token in record["tokens"] if "id" in token]
        decoded = decode_part(tokenizer, tokens)
        stages = [*self._stages(part), *(decoder_stage(tokenizer, texts, tokens) for texts in decoded)]
        trip = self._round_trip(part, "".join(decoded[-1]))
        trip["causes"] = [] if trip["same"] else self._causes(part) if causes else None
        return {**record, "stages": stages, "roundTrip": trip}

    def _stages(self, part: Part) -> Iterator[Record | None]:
        """Yield a record for each step before the decoder, or None for a step that changed nothing."""
        steps = [step for step in self.trace.steps if step.stage != "decoder"]
        last = max(index for index, step in enumerate(steps) if step.changed or step.stage == "model")
        boxed = len(self.trace.sources) > 2
        for index, step in enumerate(steps):
            state = step.pieces.state
            if not step.changed and step.stage not in ("input", "model"):
                yield None
            elif isinstance(state, Pieces):
                are_words = step.stage == "pre_tokenizer"
                boxed = boxed or are_words
                # No pre-tokenizer leaves an empty piece, so the words need not be searched for one.
                count = len(state) if are_words else int(np.count_nonzero(state.texts)) if boxed else None
                yield {**text_stage(state, self.axis, part), "boxed": boxed, "count": count}
            elif index == last:
                yield {"tokens": "final", "count": len(state)}
            elif isinstance(state, TokenColumns):
                tokens, more = self._pager.records(state, part)
                yield {"tokens": tokens, "count": len(state), "more": more}

    def _round_trip(self, part: Part, decoded: str) -> Record:
        text, start, decoded = self.axis.text[part.start : part.end], part.start, decoded[: 4 * PART_CHARS]
        # A part is decoded on its own, and decoders often remove a space at the start or end of a text.
        if part.page > 0:
            start += len(text) - len(text.lstrip(" "))
            text, decoded = text.lstrip(" "), decoded.lstrip(" ")
        if not part.last:
            text, decoded = text.rstrip(" "), decoded.rstrip(" ")
        if self._lossless and len(self._pager.parts) > 1:
            decoded = text  # The whole text is restored, even if a part ends inside a token.
        separators = self.axis.separators(part.start, part.end)
        return compare_round_trip(text, decoded, start=start, separators=separators, lossless=self._lossless)

    def _causes(self, part: Part) -> list[Record]:
        """Return why the round trip changes this part. Each place gets its `start` and `end` on the axis."""
        causes = grouped_causes(round_trip_changes(self.trace, part.start, part.end))
        for cause in causes:
            for place in cause["places"]:
                place["start"], place["end"] = (
                    self.axis.bases[place.pop("sequence")] + place.pop("span")
                ).tolist()
            inside = [p for p in cause["places"] if part.start <= p["start"] < part.end + part.last]
            cause.update(places=inside[:_SHOWN_PLACES], count=len(inside))
        return [cause for cause in causes if cause["count"]]


def step_records(steps: Sequence[Step]) -> Iterator[Record]:
    """Yield the record of each step for the list in `stepper.js`."""
    seen: Counter[str] = Counter()
    for step in steps:
        seen[step.stage] += 1
        name = _STAGE_NAMES[step.stage]
        yield {
            "key": f"{step.stage}:{seen[step.stage]}",
            "stage": step.stage,
            "title": step.component or name,
            "group": _group(step, seen[step.stage]),
            "summary": step.summary,
            "error": step.error,
            "changed": step.changed,
            "path": step.path,
            "json": _json(step.config),
        }


def _group(step: Step, number: int) -> str:
    """Return the small label beside a step's title, such as "normalizer" or "after normalizing"."""
    if step.stage == "added_tokens" and number > 1:
        return "after normalizing"
    return _STAGE_NAMES[step.stage].lower() if step.component else ""


def _json(config: object) -> str | None:
    """Return a component's configuration as indented JSON, shortened if it is long."""
    if config is None:
        return None
    if isinstance(config, list) and (more := len(config) - _JSON_ADDED_TOKENS) > 0:
        config = [*config[:_JSON_ADDED_TOKENS], f"… {more:,} more"]
    compact = json.dumps(config)
    return (_indented if len(compact) <= _JSON_CHARS else _indented.__wrapped__)(compact)


@lru_cache(maxsize=128)
def _indented(compact: str) -> str:
    """Return JSON text with indents. Only the encoder without indents is quick enough for every key."""
    text = json.dumps(json.loads(compact), ensure_ascii=False, indent=2)
    return (
        text
        if len(text) <= _JSON_CHARS
        else f"{text[:_JSON_CHARS]}\n… {len(text) - _JSON_CHARS:,} more characters"
    )
