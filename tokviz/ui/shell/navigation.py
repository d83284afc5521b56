"""The shell around every page: the top bar, the sidebar picker and the guard."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from tokviz.ui.live import channel
from tokviz.ui.pages.chat import example
from tokviz.ui.pages.compare import parity
from tokviz.ui.session import jobs, state
from tokviz.ui.session.readings import chat_runtime
from tokviz.ui.session.result_budget import Results
from tokviz.ui.share import control
from tokviz.ui.shell import narrow
from tokviz.ui.shell.guard import guard
from tokviz.ui.shell.undo_bar import undo_bar
from tokviz.ui.storage import keeper
from tokviz.ui.widgets import picker
from tokviz.ui.widgets.components import read_asset


@dataclass(frozen=True)
class PageSpec:
    name: str  # also the name of the page's script, and its URL path
    two_tokenizers: bool = False
    #: Returns the example that the page now uses in place of tokenizer A, if any.
    stand_in: Callable[[], picker.StandIn | None] = lambda: None
    runtime: picker.PageRuntime | None = None


PAGES = (
    PageSpec("pipeline"),
    PageSpec("chat", stand_in=example.stand_in, runtime=chat_runtime),
    PageSpec("compare", two_tokenizers=True, stand_in=parity.stand_in),
    PageSpec("mismatch"),
    PageSpec("check"),
    PageSpec("vocabulary"),
    PageSpec("learn"),
)


def run(folder: Path, *, has_routes: bool = False) -> None:
    """Draw the shell, then the page that the URL names, from the scripts in `folder`.

    `has_routes` says that the app serves the routes for saved work and live typing.
    """
    spec, page = _route(folder)
    st.set_page_config(
        f"{page.title} · tokviz", read_asset("ui/shell/icon.svg"), "wide", initial_sidebar_state=280
    )
    st.logo(read_asset("ui/shell/logo.svg"), icon_image=read_asset("ui/shell/icon.svg"), size="large")
    st.html(f"<style>{read_asset('ui/shell/streamlit_compat.css')}{read_asset('ui/shell/shell.css')}</style>")
    has_routes = has_routes and bool(st.context.url)  # there is no URL without a browser
    with st.container(key="keeper-box"):
        if has_routes and not keeper.keep():
            return
    if has_routes:
        channel.start_run()
    visit = state.visit()
    if visit.page != spec.name:
        visit.page, visit.results, visit.widgets = spec.name, Results(), set()
        visit.screen.clear()
    narrow.page_links()
    with st.container():
        control.open_link(spec.name)
        undo_bar()
    with st.container(key="share"):
        control.control()
    visit.screen.clear()
    with jobs.stopping_undrawn(whole_page=True), visit.screen.drawing("page"):
        with st.sidebar.container():
            _pickers(spec)
        if has_routes:
            with st.sidebar.container(key="afresh-box"):
                keeper.forget_button()
        with guard():
            page.run()
    if st.context.url:
        jobs.POOL.warm()


def _pickers(spec: PageSpec) -> None:
    picker.sidebar(two_tokenizers=spec.two_tokenizers, stand_in=spec.stand_in(), runtime=spec.runtime)
    space, stand_in = state.workspace(), spec.stand_in()  # the picker may have just downloaded another model
    narrow.name_tokenizers([stand_in.name if stand_in else space.a, *[space.b] * spec.two_tokenizers])


def _route(folder: Path) -> tuple[PageSpec, st.Page]:
    specs = [spec for spec in PAGES if (folder / f"{spec.name}.py").exists()]
    pages = {spec.name: _page(spec, folder, home=spec is specs[0]) for spec in specs}
    state.visit().pages = pages
    # Streamlit serves the first page only at /. This alias makes /pipeline work too.
    alias = st.Page(lambda: None, title=specs[0].name, url_path=specs[0].name, visibility="hidden")
    page = st.navigation([*pages.values(), alias], position="top")
    if page is alias:
        st.switch_page(pages[specs[0].name], query_params=st.query_params.to_dict())
    return next(spec for spec in specs if pages[spec.name] is page), page


def _page(spec: PageSpec, folder: Path, *, home: bool) -> st.Page:
    # The page has no icon, because Streamlit would fetch the icon from Google to use as the favicon.
    return st.Page(
        folder / f"{spec.name}.py",
        title=spec.name.title(),
        url_path="home" if home else spec.name,
        default=home,
    )
