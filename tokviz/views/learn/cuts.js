// One text three times: as characters, as words and as subwords.
/** @import { Token } from "../elements/types" */
/** @import { CutsPayload, CutsRow } from "./types" */
import { count, el, number } from "../browser/dom.js";
import { link } from "../browser/hover.js";
import { symbol } from "../elements/inline_token.js";
import { direction, inReadingOrder } from "../elements/text.js";

/** @param {CutsRow} row */
function row({ name, count: total, unknown, tokens }) {
  /** @param {Token} token @param {number} index */
  const draw = (token, index) => ({
    node: link(
      symbol(
        { ...token, text: token.source ?? token.text },
        { stored: false, colour: token.kind ? null : (token.word ?? index) },
      ),
      token.start,
      token.end,
    ),
    dir: direction(token.source ?? token.text ?? ""),
  });
  const lost = unknown > 0 && el("span", { class: "lost-count" }, `${number(unknown)} unknown`);
  return [
    el(
      "div",
      { class: "cut-name" },
      el("b", {}, name),
      el("span", { class: "muted" }, count(total, "token")),
      lost,
    ),
    el("div", { class: "cut-tokens", role: "group", "aria-label": name }, inReadingOrder(tokens.map(draw))),
  ];
}

/** @param {CutsPayload} data */
export function render(data) {
  return [
    el("div", { class: "card cuts" }, data.rows.map(row)),
    data.note && el("p", { class: "note" }, data.note),
  ];
}
