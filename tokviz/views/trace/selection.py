"""Reads what the user has selected in a trace's view."""

from dataclasses import dataclass

from tokviz.engine.text.shared_ends import edited_span
from tokviz.engine.trace import Trace
from tokviz.errors import quote
from tokviz.views.core.paging import Axis


@dataclass(frozen=True)
class Selection:
    """A selected span. `text` is `trace.sources[sequence][start:end]`.

    `index` is the index of the token, if one token was clicked.
    """

    sequence: int
    start: int
    end: int
    text: str
    index: int | None = None
    #: For a token that comes from no text, such as [CLS]: a sentence on its origin. The span is then empty.
    origin: str = ""


def read_selection(trace: Trace, axis: Axis, sent: object) -> Selection | None:
    """Return the selection for the browser's `{start, end, index, id}`, or None if it is not valid.

    A selection that continues into the next source is ended at the end of its first source.
    """
    if not isinstance(sent, dict):
        return None
    first, last, index = sent.get("start"), sent.get("end"), sent.get("index")
    columns = trace.encoding.columns
    clicked = (
        isinstance(index, int) and 0 <= index < len(columns) and int(columns.id[index]) == sent.get("id")
    )
    if isinstance(index, int) and clicked and columns.source[index] < 0:
        stage = "The post-processor's template" if columns.attention[index] else "Padding"
        origin = f"{quote(columns.token[index])} comes from no text. {stage} adds it after the model has run."
        return Selection(0, 0, 0, "", index, origin)
    if not (isinstance(first, int) and isinstance(last, int) and 0 <= first < len(axis.text)):
        return None
    sequence, start = axis.locate(first)
    source = trace.sources[sequence]
    end = min(start + max(last - first, 1), len(source))
    return (
        Selection(sequence, start, end, source[start:end], index if clicked else None)
        if start < end
        else None
    )


def first_difference(old: str, new: str) -> int | None:
    """Return the index of the first character at which two texts differ, or None if they are equal."""
    return None if old == new else edited_span(old, new)[0]
