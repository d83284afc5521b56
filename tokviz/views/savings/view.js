// A table of new tokens, with the hits and the net saving of each.
/** @import { SavingRow, SavingsPayload } from "./types" */
import { el, number } from "../browser/dom.js";
import { isolated } from "../elements/text.js";

const COLUMNS = ["Token", "Id", "Hits", "Net saving", "Flags and problems"];

/** @param {SavingRow} row */
function tableRow({ content, id, flags, isNewId, hits, saving, problems }) {
  const remarks = [flags.join(", "), isNewId ? "" : "The id is not new."].filter(Boolean).join(" · ");
  return el(
    "tr",
    {},
    el("th", { scope: "row" }, isolated(content)),
    el("td", {}, String(id)),
    el("td", {}, number(hits)),
    el("td", {}, el("b", {}, `${saving < 0 ? "−" : ""}${number(Math.abs(saving))}`)),
    el(
      "td",
      {},
      el("p", { class: "muted" }, remarks),
      problems.map((problem) => el("p", { class: "problem" }, problem)),
    ),
  );
}

/** @param {SavingsPayload} data */
export function render(data) {
  const head = COLUMNS.map((name) => el("th", { scope: "col" }, name));
  return [
    el("p", { class: "savings-summary" }, el("b", { role: "status" }, data.summary)),
    el(
      "div",
      { class: "card savings", role: "group", "aria-label": "New tokens", tabindex: 0 },
      el("table", {}, el("thead", {}, el("tr", {}, head)), el("tbody", {}, data.rows.map(tableRow))),
    ),
    el("p", { class: "note" }, data.method),
  ];
}
