// A lesson's tokens. A click chooses the word to explain.
/** @import { View } from "../browser/types" */
/** @import { Token } from "../elements/types" */
/** @import { WordsPayload } from "./types" */
import { tokenStrip } from "../elements/token_chip.js";
import { el } from "../browser/dom.js";
import { markSpan } from "../browser/hover.js";

/** @param {WordsPayload} data @param {View} view */
export function render(data, view) {
  /** @param {Token} token */
  const onClick = ({ start, end }) => view.send({ selection: { start, end } });
  view.afterDraw = () => markSpan(view.root, data.chosen, "selected");
  const strip = tokenStrip(data.tokens, { stored: true, ids: false, words: false, lines: false, onClick });
  return [
    el(
      "div",
      { class: "bar word-picker", "data-scroll": "words" },
      strip,
      el("span", { class: "muted" }, "Click a word."),
    ),
    data.note && el("p", { class: "note" }, data.note),
  ];
}
