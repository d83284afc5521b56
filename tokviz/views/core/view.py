"""A view: plain data, and the name of the script that draws it.

The same `View` is drawn in the app (`bridge.show`), in a notebook (`_repr_html_`) and as one
offline file (`to_page`). To add a kind, write a function that returns `View("name", payload)`, and
`static/name.js`; `static/name.css` is picked up if it exists:

    import { el, link } from "./core.js";
    import { tokenStrip } from "./chips.js";

    export function render(data, view) {            // returns a node, or an array of nodes
      return el("div", { class: "card" }, tokenStrip(data.tokens, { stored: view.state.stored }));
    }

Only the files that a kind imports are sent. `bundle.py` understands `import { a, b } from "./file.js";`
and `export` before `function`, `const name` or `class`; it strips indentation, in template strings too.

    core.js    el (strings are always text), link (hover by source span), markSpan, reveal, roving (arrow
               keys), button, choice, pager, replace (redraw a part, keeping focus), number, count
    text.js    visible and isolated (marks, bidi), graphemes, direction, inReadingOrder, hex, codePoint
    chips.js   tokenChip, tokenStrip, formToggle, hue; their records come from `token_chip.py`
    core.css   --fg --bg --muted --line --panel --accent(-text, -tint) --good(-tint) --bad(-tint) --lit
               --mono, which follow the host's theme, and .card .bar .note .muted .button

`render` runs again when the payload changes. Its second argument lasts as long as the view:

    view.state             the reader's choices; they survive new payloads, and page switches in the app
    view.keep({ step })    change the state with no round trip; Python gets it when the focus leaves
    view.send({ page })    change the state and rerun Python now, say for another part of a long text
    view.emit(name, value) a one-off event, which `show` returns
    view.openCard(token)   go to the token's card; a second argument "b" says that it is tokenizer B's
    view.redraw()          render again; nodes with the same data-focus or data-scroll keep their place
    view.afterDraw         set it to a function to measure or mark nodes once they are on the page
    view.live              false in files and notebooks, where nothing reaches Python

Offsets are code points and JavaScript strings are UTF-16: index `[...text]`, never `text`.
"""

import html
import json
import uuid
from collections.abc import Mapping
from dataclasses import dataclass

from tokviz.views.core.bundle import bundle

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
:root {{ color-scheme: light dark; }}
body {{ max-width: 1100px; margin: 24px auto; padding: 0 20px; font-family: system-ui, sans-serif; }}
h1 {{ margin: 0 4px 12px; font-size: 20px; overflow-wrap: anywhere; }}
</style>
</head>
<body>
<main>
<h1>{title}</h1>
{view}
</main>
</body>
</html>
"""


@dataclass(frozen=True, repr=False)
class View:
    """`payload` holds only what JSON can; `title` heads the exported page."""

    kind: str
    payload: Mapping[str, object]
    title: str = "tokviz"

    def __repr__(self) -> str:
        return f"View({self.kind!r}, title={self.title!r})"

    def to_json(self) -> str:
        return json.dumps(self.payload, separators=(",", ":"), allow_nan=False)

    def to_html(self) -> str:
        """A fragment that draws itself. Any number of them can share a page."""
        code, name = bundle(self.kind), f"tokviz-{uuid.uuid4().hex}"
        css, data = _script_string(code.css), _script_string(self.to_json())
        # A notebook can show one output twice, so the name is not an id and may be there already.
        return (
            f'<div class="{name}">This tokviz view needs JavaScript. In a notebook, trust it or run the '
            f"cell again.</div>\n<script>\n(() => {{\n{code.script}"
            f'for (const element of document.querySelectorAll(".{name}")) {{\n'
            f"if (!element.shadowRoot) core.mountStandalone(element, render, {css}, JSON.parse({data}));\n"
            "}\n})();\n</script>"
        )

    def to_page(self) -> str:
        """One self-contained HTML file."""
        title = html.escape(self.title).encode("ascii", "xmlcharrefreplace").decode()
        return _PAGE.format(title=title, view=self.to_html())

    def _repr_html_(self) -> str:
        return self.to_html()


def _script_string(text: str) -> str:
    """A JavaScript string that cannot end the script element that it is in."""
    return json.dumps(text).replace("<", "\\u003c")
