"""Live typing: redraws a page's main view at each key, without a Streamlit rerun.

    show(view_of(given), key="result", redraw=shared_text_redraw(view_of))
    with after_pause("charts"):          # dimmed while it is older than the text
        ...

The browser sends each edit over a WebSocket (`routes.py`) and gets the view's new payload (`channel.py`).
That is only a preview: the route stores no text. When typing pauses, the editor sends its text through
Streamlit as every editor does, and the rest of the page catches up (`typing.js`). So if the route fails, the
editor only has to stop waiting for a pause, and no key can be lost.
"""
