"""The part of the Corpus section that audits chat data: the choice of template, and the rows to look at."""

from functools import partial
from typing import NoReturn

import streamlit as st

from tokviz.analysis.chat.template import OWN_TEMPLATES
from tokviz.analysis.stats import Figures
from tokviz.formats.chat.rows import has_conversations
from tokviz.ui.jobs.compare import Rendered
from tokviz.ui.pages.chat.record import TEMPLATE, ChatState, open_conversation
from tokviz.ui.pages.chat.setup import named_setup, variable_value
from tokviz.ui.pages.compare.corpus_files import UPLOAD_PANEL, Uploads
from tokviz.ui.session import state
from tokviz.ui.session.readings import chat_model
from tokviz.ui.session.records import PageState
from tokviz.ui.widgets import safe
from tokviz.ui.widgets.bridge import show, take_event
from tokviz.views.chat.audit.view import audit_view, groups_of

_OWN, _EDITED = "Each model's own template", "The template and variables on the Chat page"
_TITLES = {_OWN: None, **{f"{name} (from tokviz)": name for name in OWN_TEMPLATES}, _EDITED: "chat page"}


class AuditState(PageState, key="audit"):
    #: None for each model's own template, the name of one of ours, or "chat page".
    template: str | None = None


def open_audit(template: str | None) -> NoReturn:
    """Open the Corpus section with the Chat page's template, or else this one, and ask for a file."""
    chat = state.get(ChatState)
    chat.template = chat.template or template
    state.get(AuditState).template = _TITLES[_EDITED]
    st.session_state[UPLOAD_PANEL] = not state.get(Uploads).files
    state.go_to("compare", section="Corpus")


def template_choice(uploads: Uploads) -> Rendered | None:
    """Draw the choice of the template. Return None, and draw nothing, if no file contains conversations."""
    corpora = uploads.corpora
    if not state.remember("corpus-is-chat", corpora, lambda: any(map(has_conversations, corpora))):
        return None
    page, from_chat = state.get(AuditState), _from_chat_page()
    titles = {title: name for title, name in _TITLES.items() if title != _EDITED or from_chat}
    current = next((title for title, name in titles.items() if name == page.template), _OWN)
    binding = state.bound("corpus-template", current, partial(_choose, page))
    st.selectbox("These are conversations. Render them with", list(titles), width=380, **binding)
    return from_chat if current == _EDITED else Rendered(titles[current])


def _choose(page: AuditState, title: str) -> None:
    page.template = _TITLES.get(title)


def _from_chat_page() -> Rendered | None:
    """Return the Chat page's template and variables, if the visitor has changed them."""
    space = state.workspace()
    page, edited = space.records.get(ChatState)[0], space.texts.get(TEMPLATE)
    if not (edited or page.template or page.variables):
        return None
    if edited is None and page.template:
        edited = named_setup(
            chat_model(state.entry(), has_template=True), page.template, has_tools=False
        ).text
    return Rendered(edited or None, {name: variable_value(typed) for name, typed in page.variables.items()})


def rows_by_finding(columns: list[Figures], rendered: Rendered, names: list[str]) -> None:
    """Draw each audit's findings and rejected rows. A click on a row opens it on the Chat page."""
    for index, (figures, name) in enumerate(zip(columns, names, strict=True)):
        if figures.audit is None:
            continue
        key = f"corpus-audit-{index}"
        safe.heading(f"Rows to look at with {figures.tokenizer}")
        show(audit_view(figures.audit, figures.texts), key=key)
        examples = [example for group in groups_of(figures.audit) for example in group.examples]
        if (event := take_event(key)) and event.name == "open" and event.value in range(len(examples)):
            is_own = state.get(AuditState).template == _TITLES[_EDITED]
            open_conversation(
                examples[int(event.value)].conversation,
                tokenizer=name,
                template=None if is_own else rendered.template,
                keeps_template=is_own,
            )
