"""Shows untrusted text literally: tokens, file names, and errors that quote them.

Streamlit renders Markdown, and fetches its images, in `st.write`, captions, alerts, toasts, headers, metrics,
progress texts, and the labels and options of most widgets. Use these instead:

    safe.error(str(error), title="The file does not load")      # also warning, notice, success
    safe.text(sentence); safe.caption(sentence); safe.heading(name)
    st.button(f"Open {safe.label(name)}")                       # where Streamlit takes only Markdown

`st.code`, `st.json`, `st.dataframe` and selectbox options are literal already.
"""

import html
import re

import streamlit as st

# Control characters, bidirectional marks that can reorder text, and lone surrogates.
_UNSHOWABLE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def _showable(value: str) -> str:
    return _UNSHOWABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), value)


def escape(value: str) -> str:
    """Return `value` as HTML text, for markup that is passed to `st.html`."""
    return html.escape(_showable(value)).replace("\n", "<br>")


def label(value: str) -> str:
    """Return Markdown that shows `value` literally, as code. Backslash escapes would not disable links."""
    line = _showable(value).replace("\n", "\\n")
    # Streamlit rewrites this prefix before it parses, even inside code.
    line = line.replace(":material/", ":\u2060material/")
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    return f"{fence} {line} {fence}"


def text(body: str) -> None:
    st.html(f'<p class="tv-text">{escape(body)}</p>')


def caption(body: str) -> None:
    st.html(f'<p class="tv-caption">{escape(body)}</p>')


def heading(body: str) -> None:
    st.html(f'<h2 class="tv-heading">{escape(body)}</h2>')


def notice(body: str, *, title: str = "") -> None:
    _message("notice", body, title)


def success(body: str, *, title: str = "") -> None:
    _message("success", body, title)


def warning(body: str, *, title: str = "") -> None:
    _message("warning", body, title)


def error(body: str, *, title: str = "") -> None:
    _message("error", body, title)


def _message(kind: str, body: str, title: str) -> None:
    role = "alert" if kind == "error" else "status"
    lead = f"<strong>{escape(title)}</strong>" if title else ""
    st.html(f'<div class="tv-message tv-{kind}" role="{role}"><div>{lead}{escape(body)}</div></div>')
