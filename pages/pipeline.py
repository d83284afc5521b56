"""Pipeline: a text's tokens, and every step that led to them."""

from tokviz.ui.pages.pipeline import decode, encode, explain, labels
from tokviz.ui.pages.pipeline.changes import show_changes
from tokviz.ui.pages.pipeline.trace import Panel, show_trace
from tokviz.ui.pages.pipeline.what_if import what_if
from tokviz.ui.session import state
from tokviz.ui.shell.guard import guarded_fragment
from tokviz.ui.widgets.editor import text_input
from tokviz.ui.widgets.options import encode_options

# The tabs beside "Steps". Only the open tab runs. Share links store the keys.
PANELS = [
    Panel("explain", "Explain", explain.explain, explains=True),
    Panel("one-token", "Why not one token?", explain.one_token, explains=True),
    Panel("ladder", "Ladder", explain.ladder, explains=True),
    Panel("what-if", "What if", what_if),
    Panel("table", "Table and export", encode.table),
    Panel("decode", "Decode ids", decode.decode),
]
PRE_SPLIT_PANELS = [*PANELS, Panel("labels", "Labels", labels.labels)]


@guarded_fragment
def body() -> None:
    panels = PRE_SPLIT_PANELS if state.workspace().options.pre_split else PANELS
    show_trace(text_input(warn_of_duplicates=False), panels)
    show_changes()


encode_options()
body()
