"""Streamlit glue. A page is a thin script over these modules; the shell has drawn the sidebar picker already.

    from tokviz.ui.session import state
    from tokviz.ui.widgets import safe
    from tokviz.ui.widgets.editor import text_input
    from tokviz.ui.shell.guard import guarded_fragment
    from tokviz.ui.widgets.options import encode_options

    encode_options()                 # sidebar controls, so outside the fragment

    @guarded_fragment                # a keystroke reruns only this; a TokvizError becomes a message
    def body() -> None:
        given = text_input()         # the shared editor
        trace = state.tokenizer().trace(given.text, given.pair, add_special_tokens=given.special_tokens)
        safe.caption(f"{len(trace.encoding)} tokens")

    body()

| module | has |
|---|---|
| state | the visitor's workspace, the chosen tokenizers, `go_to`, `add_tokenizer`, `remember`, `bound` |
| workspace | the records behind it: `Workspace`, `Entry` (bytes, origin, `derived` data), `Options` |
| editor, options | the live editor, and the controls for how its text is encoded |
| safe | messages and labels that may quote a user or a file |
| sections, charts, components | lazily run tabs, Plotly figures, JS components |

The top bar names the page, so a page has no title: its result should show at 1280×720 without scrolling.
"""
