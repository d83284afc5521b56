// A table with a column for each token. The row that has no cells shows the tokens themselves.
/** @import { Token } from "../elements/types" */
/** @import { FieldRow, TokenTablePayload } from "./types" */
import { tokenChip } from "../elements/token_chip.js";
import { el } from "../browser/dom.js";
import { link } from "../browser/hover.js";
import { isolated } from "../elements/text.js";

/** @param {FieldRow} row @param {Token[]} tokens */
function cells(row, tokens) {
  if (!row.cells) {
    /** @param {Token} token @param {number} i */
    const chip = (token, i) =>
      link(tokenChip(token, { stored: true, ids: false, colour: token.word ?? 0 }), i, i + 1);
    return tokens.map((token, i) => el("td", {}, chip(token, i)));
  }
  let at = 0;
  return row.cells.map(({ text, width, look }) => {
    at += width;
    return link(el("td", { class: look, colspan: width }, isolated(text)), at - width, at);
  });
}

/** @param {TokenTablePayload} data */
export function render(data) {
  const rows = data.rows.map((row) =>
    el("tr", { "data-row": row.name }, el("th", { scope: "row" }, row.name), cells(row, data.tokens)),
  );
  const attributes = {
    class: "card columns",
    role: "group",
    "aria-label": "Tokens and their fields",
    "data-scroll": "columns",
    tabindex: 0,
  };
  return [
    el("div", attributes, el("table", {}, el("tbody", {}, rows))),
    data.note && el("p", { class: "note" }, data.note),
  ];
}
