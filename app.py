"""The tokviz app: `streamlit run app.py`."""

from pathlib import Path

import streamlit as st

from tokviz.ui.live.routes import ROUTES as LIVE_ROUTES
from tokviz.ui.live.threads import collect_garbage_less_often
from tokviz.ui.shell import navigation
from tokviz.ui.shell.guard import handle_error
from tokviz.ui.storage.routes import ROUTES as STORAGE_ROUTES


def main() -> None:
    navigation.run(Path(__file__).resolve().parent / "pages", has_routes=True)


collect_garbage_less_often()
# As a plain script, a deep link to a fresh server would run a file in pages/ without this one.
app = st.App(main, routes=[*STORAGE_ROUTES, *LIVE_ROUTES], on_script_error=handle_error)
