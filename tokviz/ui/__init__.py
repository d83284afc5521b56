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

Keep what the visitor entered apart from what is computed, and do not use `st.session_state` for either:

| value | where it goes |
|---|---|
| the shared text, options and tokenizers | `state.workspace()` |
| a page's settings and uploads | a `PageState` subclass, from `state.get` |
| a page's own text | `editor(key)` |
| a place in a view | the view's state; see `widgets/bridge.py` |
| a result | `state.remember`, or `Entry.derived` if it depends only on the file |
| a temporary value, such as a pending message | any other class, from `state.get` |

| folder | contains |
|---|---|
| session | the visitor's state, and the caches |
| shell | navigation, sections, error guards, and the only code that uses Streamlit's internals |
| widgets | the editor, pickers, options, views, charts, and `safe` for untrusted text |
| share | share links |
| pages | the sections of each page |

To add a page, write its script and list it in `shell/navigation.py`. The top bar names the page, so a page
has no title. Its result should be visible at 1280×720 without scrolling.
"""
