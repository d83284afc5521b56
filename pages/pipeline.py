"""Pipeline: a text's tokens, and every step that led to them."""

from tokviz.ui import encoding_panels, explain_panels
from tokviz.ui.editor import text_input
from tokviz.ui.guard import live
from tokviz.ui.options import encode_options
from tokviz.ui.pipeline import Panel, show_trace
from tokviz.ui.what_if import what_if

# The tabs beside "Steps". Only the open one runs.
PANELS = [
    Panel("explain", "Explain", explain_panels.explain, explains=True),
    Panel("one-token", "Why not one token?", explain_panels.one_token, explains=True),
    Panel("ladder", "Ladder", explain_panels.ladder, explains=True),
    Panel("what-if", "What if", what_if),
    Panel("table", "Table and export", encoding_panels.table),
    Panel("decode", "Decode ids", encoding_panels.decode),
]


@live
def body() -> None:
    show_trace(text_input(doubled=False), PANELS)


encode_options()
body()
