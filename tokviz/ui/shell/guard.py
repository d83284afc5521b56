"""Shows a TokvizError as a plain message.

The shell guards every page, so a page does not need to catch the error. Use `with guard():` where the rest
of the page should still be drawn, and `@guarded_fragment` in place of `@st.fragment`.
"""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import ParamSpec

import streamlit as st

from tokviz.engine.patterns.search import slow_searches_by
from tokviz.errors import TokvizError
from tokviz.ui.session import jobs, state
from tokviz.ui.session.slow_patterns import SearchPostponedError, search_in_worker
from tokviz.ui.session.workspace import LoadError
from tokviz.ui.widgets import safe

P = ParamSpec("P")


@contextlib.contextmanager
def guard(key: str = "page") -> Iterator[None]:
    """Show a TokvizError in place of the rest of the block. Two guards in one run need different keys."""
    try:
        with slow_searches_by(search_in_worker):
            yield
    except LoadError as error:
        safe.error(str(error), title=f"{error.name} does not load")
        if state.has_page("check") and st.button(
            "Check and repair it", key=f"check-{key}", type="primary", icon=":material/build:"
        ):
            state.go_to("check", tokenizer=error.name)
    except (TokvizError, SearchPostponedError) as error:
        safe.error(str(error))


def guarded_fragment(body: Callable[P, None]) -> Callable[P, None]:
    """Make `body` a guarded fragment. Its widgets rerun only `body`, which cannot write to the sidebar."""

    @functools.wraps(body)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> None:
        part = body.__qualname__
        with jobs.stopping_undrawn(whole_page=False), state.visit().screen.drawing(part), guard(part):
            body(*args, **kwargs)

    return st.fragment(guarded)


def handle_error(error: Exception) -> bool:
    """Show an error that no guard caught, such as one in a widget callback. Return whether it was shown."""
    if isinstance(error, TokvizError):
        safe.error(str(error))
    return isinstance(error, TokvizError)
