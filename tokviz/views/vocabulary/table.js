// A page of a vocabulary's tokens. Sorting, paging and searching happen in Python, over all of them.
/** @import { View } from "../browser/types" */
/** @import { OnToken } from "../elements/types" */
/** @import { TablePayload, VocabularyRow } from "./types" */
import { roleLabel, tokenStrip } from "../elements/token_chip.js";
import { count, el, number } from "../browser/dom.js";
import { filterButtons, loneChip, row, rowsBox, rowsPager } from "../elements/paged_table.js";
import { isolated } from "../elements/text.js";

/** @type {Record<string, [label: string, title: string]>} */
const WEIGHTS = {
  rank: ["Rank", "The place of the merge that makes it; earlier merges win"],
  score: ["Score", "Its log probability; higher scores win"],
};

// A narrow table leaves out these columns. The token's card has their values.
const OPTIONAL = ["bytes", "script"];

/** @param {TablePayload} data @param {View} view */
function head(data, view) {
  const digits = String(Math.max(0, ...data.rows.map((token) => token.id))).length;
  /** @type {[name: string, label: string, title: string, width?: string, numeric?: boolean][]} */
  const columns = [
    ["id", "Id", "", `${Math.max(digits, 4) * 7.5 + 14}px`, true],
    ["token", "Stored", "As the file spells it"],
    ["text", "Readable", "The text that it represents"],
    ["bytes", "Bytes", "In UTF-8; sorts by their number", "13%"],
    ["length", "Length", "In characters", "58px", true],
    ["script", "Script", "", "68px"],
    ["kind", "Kind", "", "86px"],
    data.weight && [data.weight, ...WEIGHTS[data.weight], "56px", true],
  ];
  return columns.filter(Boolean).map(([name, label, title, width, numeric]) => {
    const order = data.sort === name && (data.descending ? "descending" : "ascending");
    const text = `${label}${order ? (data.descending ? "↓" : "↑") : ""}`;
    const sorter = el(
      "button",
      { type: "button", "data-focus": `sort-${name}`, onclick: () => view.emit("sort", name) },
      text,
    );
    return el(
      "th",
      {
        scope: "col",
        title,
        class: numeric ? "number" : OPTIONAL.includes(name) && "optional",
        style: width && `width:${width}`,
        "aria-sort": order,
      },
      view.live ? sorter : text,
    );
  });
}

/** @param {VocabularyRow} token @param {TablePayload} data @param {View} view */
function tokenRow(token, data, view) {
  const weight = token.weight == null ? "" : data.weight === "score" ? token.weight.toFixed(2) : token.weight;
  const cells = [
    el("td", { class: "number" }, String(token.id)),
    el("td", { class: "form", title: token.stored }, isolated(token.stored)),
    el("td", {}, loneChip(token)),
    el("td", { class: "raw optional", title: `${count(token.size, "byte")}: ${token.hex}` }, token.hex),
    el("td", { class: "number" }, String(token.length)),
    el("td", { class: "optional", title: token.script }, token.script),
    el(
      "td",
      { title: `${data.kinds[token.sort]} ${roleLabel(token)}`.trim() },
      token.roles?.join(", ").toUpperCase() ?? token.sort,
    ),
    data.weight && el("td", { class: "number" }, String(weight)),
  ];
  const attributes = {
    "data-token-id": token.id,
    "data-focus": `row-${token.id}`,
    "aria-selected": String(token.id === data.selected),
  };
  return row(view, attributes, cells, () => view.emit("pick", token.id));
}

/** @param {TablePayload} data @param {View} view */
function spelling(data, view) {
  if (!data.spelling.length) return null;
  /** @type {OnToken | undefined} */
  const onClick = view.live ? (token) => view.emit("pick", token.id) : undefined;
  const more = data.spelling_count > data.spelling.length && "…";
  return el(
    "div",
    { class: "bar spelling" },
    el("span", { class: "muted" }, data.spelling_label),
    tokenStrip(data.spelling, { onClick, echo: true, lines: false, label: "The tokens of the text" }),
    more,
  );
}

/** @param {TablePayload} data @param {View} view */
export function render(data, view) {
  const all = data.found === data.size;
  const total = el(
    "span",
    { role: "status" },
    el("b", {}, number(data.found)),
    all ? " tokens" : ` of ${count(data.size, "token")}`,
  );
  const rows = data.rows.map((token) => tokenRow(token, data, view));
  return [
    el("div", { class: "bar over" }, total, filterButtons(data, view), rowsPager(data, view)),
    data.note && !data.spelling.length && el("p", { class: "note" }, data.note),
    spelling(data, view),
    rowsBox(data, view, "Tokens", head(data, view), rows, data.empty),
  ];
}
