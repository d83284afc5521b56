"""A view: plain data, and the name of the script that draws the data.

The same `View` is drawn in the app (`bridge.show`), in a notebook (`_repr_html_`) and as one offline file
(`to_page`). To add a view of the kind "feature/name", work in `views/feature/`:

1. Write a Python function that returns `View("feature/name", payload)`.
2. Describe the payload in `types.d.ts`: `export type NamePayload = { tokens: Token[] };`.
3. Write `name.js`. Its `render` runs whenever the payload changes, and returns a node or a list of nodes:

       /** @import { View } from "../browser/types" */
       /** @import { NamePayload } from "./types" */
       import { el } from "../browser/dom.js";
       import { tokenStrip } from "../elements/token_chip.js";

       /** @param {NamePayload} data @param {View} view */
       export function render(data, view) {
         return el("div", { class: "card" }, tokenStrip(data.tokens, { stored: view.state.stored }));
       }

4. Put any styles in `name.css`. Start each selector with a class that no other sheet starts with.
5. Add an example to `tests/js/examples.py`, so that the payload is checked against its type.
6. If a notebook should show a result with this view, register the function in `views/display.py`.

`browser/types.d.ts` explains the `view` argument: its state, and how to send events to Python. `browser/`
has the DOM helpers, and `mount.css` there has the theme colours. `elements/` has token chips, tables and
other shared parts. `core/bundle.py` lists the import and export forms that a script may use.

Offsets count code points, but JavaScript strings are UTF-16. Index `[...text]`, never `text`.
"""

import html
import json
import uuid
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import pydantic_core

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
    """A drawing of a result: the name of a script (`kind`), and the JSON data that it draws (`payload`).

    `title` is the heading of an exported page.
    """

    kind: str
    payload: Mapping[str, object]
    title: str = "tokviz"

    def __repr__(self) -> str:
        return f"View({self.kind!r}, title={self.title!r})"

    def to_json(self) -> str:
        """Return the payload as JSON text."""
        # pydantic's encoder is several times quicker, but it refuses lone surrogates and accepts NaN.
        with suppress(ValueError):
            data = pydantic_core.to_json(self.payload)
            if b"NaN" not in data and b"Infinity" not in data:
                return data.decode()
        return json.dumps(self.payload, separators=(",", ":"), allow_nan=False)

    def to_html(self) -> str:
        """Return an HTML fragment that draws the view. Any number of fragments can share a page."""
        code, name = bundle(self.kind), f"tokviz-{uuid.uuid4().hex}"
        css, data = _script_string(code.css), _script_string(self.to_json())
        # A notebook can show one output twice, so the name is a class and may occur more than once.
        return (
            f'<div class="{name}">This tokviz view needs JavaScript. In a notebook, trust it or run the '
            f"cell again.</div>\n<script>\n(() => {{\n{code.script}"
            f'for (const element of document.querySelectorAll(".{name}")) {{\n'
            f"if (!element.shadowRoot) mountStandalone(element, render, {css}, JSON.parse({data}));\n"
            "}\n})();\n</script>"
        )

    def to_page(self) -> str:
        """Return the view as one self-contained HTML file."""
        title = html.escape(self.title).encode("ascii", "xmlcharrefreplace").decode()
        return _PAGE.format(title=title, view=self.to_html())

    def _repr_html_(self) -> str:
        return self.to_html()


def _script_string(text: str) -> str:
    """Return `text` as a JavaScript string that cannot close the script element around it."""
    return json.dumps(text).replace("<", "\\u003c")
