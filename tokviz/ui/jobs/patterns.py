"""The job that runs a pattern which proved slow in the server."""

from tokviz.engine.patterns.search import Spans, TimedSearch


def spans(expression: str, text: str) -> Spans | TimeoutError | MemoryError:
    """Return the matches, or the error that the search would have raised in the server."""
    try:
        return TimedSearch(expression).spans(text)
    except (TimeoutError, MemoryError) as error:
        return error
