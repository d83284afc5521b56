// A lesson's tokens. A click chooses the word to explain.
import { tokenStrip } from "../elements/token_chip.js";
import { el, markSpan } from "../core/core.js";

export function render(data, view) {
  const onClick = ({ start, end }) => view.send({ selection: { start, end } });
  view.afterDraw = () => markSpan(view.root, data.chosen, "selected");
  const strip = tokenStrip(data.tokens, { stored: true, ids: false, words: false, lines: false, onClick });
  return [
    el("div", { class: "bar word-picker", "data-scroll": "words" }, strip, el("span", { class: "muted" }, "Click a word.")),
    data.note && el("p", { class: "note" }, data.note),
  ];
}
