"""The Mismatch page's Second opinion section. It runs only the app's own Python interpreter."""

from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from tokviz.analysis.diagnose import Opinion
from tokviz.analysis.diagnose.second_opinion import model_source
from tokviz.formats.encode_input import EncodeInput
from tokviz.runtimes.library import WORTH_RETRYING, is_installed
from tokviz.ui.jobs import mismatch as jobs
from tokviz.ui.pages.mismatch.diagnose import show_diagnosis, subject
from tokviz.ui.session import state
from tokviz.ui.shell.guard import guarded_fragment
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.editor import text_input
from tokviz.ui.widgets.job import run_job
from tokviz.ui.widgets.retry import retry_button


@dataclass
class _Request:
    """The tokenizer and input that the visitor asked transformers about."""

    case: object = None


@guarded_fragment
def ask_the_libraries() -> None:
    given = text_input(warn_of_duplicates=False)
    case, request = (state.workspace().choice(), given), state.get(_Request)
    answer, offer = st.container(), st.container()
    with answer:
        opinion = _ask("opinion-tokenizers", given, None, with_ids=request.case != case)
    if opinion is None or opinion.library == "transformers":
        return
    with offer:
        model = _model()
        if not is_installed("transformers"):
            safe.caption("To ask transformers too, install it beside tokviz: pip install transformers.")
        elif model is None:
            safe.caption(
                "To ask transformers too, load the tokenizer from the Hub: it needs the whole model folder."
            )
        elif request.case == case:
            _ask("opinion-transformers", given, model, with_ids=True)
        else:
            st.button(
                "Ask transformers too",
                type="primary",
                on_click=setattr,
                args=(request, "case", case),
            )


def _model() -> str | Path | None:
    """Return tokenizer A's Hub id, its folder if the command line named one, or None.

    A path never comes from the web page.
    """
    origin = state.entry().origin
    if origin.kind == "command line":
        return model_source(origin.reference)
    return origin.reference if origin.kind == "hub" else None


def _ask(key: str, given: EncodeInput, model: str | Path | None, *, with_ids: bool) -> Opinion | None:
    """Draw the library's opinion and return it, or draw the progress of its job and return None."""
    title = f"Asking {'transformers' if model else state.tokenizer().runtime}"
    if opinion := run_job(key, title, jobs.opinion, subject(given), model):
        _show(opinion, key, with_ids=with_ids)
    return opinion


def _show(opinion: Opinion, key: str, *, with_ids: bool) -> None:
    """Draw an opinion. `key` is the name under which `run_job` keeps it."""
    tell = safe.success if opinion.confirmed else safe.warning if opinion.outcome == "differs" else safe.error
    tell(" ".join(filter(None, [opinion.message, opinion.scope])), title=opinion.summary)
    if opinion.outcome in WORTH_RETRYING:
        retry_button(key)
    if opinion.diagnosis and (with_ids or opinion.differences or not opinion.confirmed):
        show_diagnosis(opinion.diagnosis, key=f"{key}-ids", theirs=opinion.library)
