"""The Streamlit app. A page is a short script in `pages/` that calls these modules.

    class CountState(PageState, key="count"):            # the page's own settings
        show_ids: bool = False
        notes: Annotated[str, PRIVATE] = ""              # never in a share link

    encode_options()                 # sidebar controls must be outside the fragment

    @guarded_fragment                # a keystroke reruns only this, and a TokvizError becomes a message
    def body() -> None:
        page = state.get(CountState)
        given = text_input()         # the shared editor
        st.toggle("Show ids", **state.bound_field(page, "show_ids"))
        tok = state.tokenizer()
        ids = state.remember("ids", (tok, given), lambda: tok.encode(given.text, given.pair).ids)
        safe.caption(str(ids) if page.show_ids else f"{len(ids)} tokens")

    body()

Declaring `CountState` is all that a page must do. The record survives page switches and reloads, and its
fields travel in share links. Mark files, and anything else that must not be in a link, as `PRIVATE`. Keys and
field names are stored, so never rename one. Texts of editors and states of views are kept in the same way.

If a setting belongs to one tokenizer or file, reset it when `state.subject_changed` says so. If an action
replaces the visitor's text, use `state.go_to(text=…)` or `with undo.replacing(space):`, so that Undo appears.

Keep what the visitor entered apart from what is computed, and do not use `st.session_state` for either:

| value | where it goes |
|---|---|
| the shared text, options and tokenizers | `state.workspace()` |
| a page's settings and uploads | a `PageState` subclass, from `state.get` |
| a page's own text | `editor(key)` |
| a place in a view | the view's state; see `widgets/bridge.py` |
| a result | `state.remember`, or `Entry.derived` if it depends only on the file |
| a result that can be slow | `run_job` or `run_file_job`; see `widgets/job.py` |
| a temporary value, such as a pending message | any other class, from `state.get` |

| folder | contains |
|---|---|
| session | the visitor's state, and the caches |
| shell | navigation, sections, error guards, and the only code that uses Streamlit's internals |
| widgets | the editor, pickers, options, views, charts, and `safe` for untrusted text |
| live | the route that redraws a view at each key |
| jobs | the slow work, as functions that run in worker processes |
| share | share links |
| storage | the copy of the workspace that the browser keeps |
| pages | the sections of each page |

To add a page, write its script and list it in `shell/navigation.py`. The top bar names the page, so a page
has no title. Its result should be visible at 1280×720 without scrolling.
"""
