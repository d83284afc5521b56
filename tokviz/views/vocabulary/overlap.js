// The tokens that two vocabularies do or do not share, one group and one page at a time.
/** @import { View } from "../browser/types" */
/** @import { OverlapPayload, OverlapToken } from "./types" */
import { button, choice } from "../browser/controls.js";
import { el, number } from "../browser/dom.js";
import { filterButtons, loneChip, row, rowsBox, rowsPager } from "../elements/paged_table.js";
import { isolated } from "../elements/text.js";

const HEAD = [
  ["Token"],
  ["Stored in A"],
  ["Id in A", "number"],
  ["Id in B", "number"],
  ["Stored in B", "apart"],
  ["Script", "optional"],
];

/** @param {[OverlapToken, OverlapToken]} item @param {View} view */
function pairRow([a, b], view) {
  const token = a ?? b;
  // If "the" in A matches " the" in B, show the form with the space.
  const shown = b?.text?.startsWith(" ") ? b : token;
  /** @param {OverlapToken} side @param {string} name */
  const stored = (side, name) =>
    el("td", { class: `form ${name}`, title: side?.stored }, side && isolated(side.stored));
  /** @param {OverlapToken} side */
  const id = (side) => el("td", { class: side ? "number" : "number muted" }, side ? String(side.id) : "–");
  const cells = [
    el("td", {}, loneChip(shown)),
    stored(a, ""),
    id(a),
    id(b),
    stored(b, "apart"),
    el("td", { class: "optional" }, token.script),
  ];
  return row(view, { "data-token-id": token.id }, cells, () => view.emit(a ? "open_a" : "open_b", token.id));
}

/** @param {OverlapPayload} data @param {View} view */
function betterMatch({ better, groups }, view) {
  if (!better) return null;
  const show = view.live && button("Show it", () => view.emit("group", better));
  return el("p", { class: "note bar", role: "status" }, `The best match is in “${groups[better][0]}”.`, show);
}

/** @param {OverlapPayload} data @param {View} view */
export function render(data, view) {
  const labels = Object.fromEntries(
    Object.entries(data.groups).map(([name, [label, size]]) => [name, `${label}: ${number(size)}`]),
  );
  const groups = view.live
    ? choice("Group of tokens", labels, data.group, (group) => view.emit("group", group))
    : Object.entries(labels).map(([name, label]) =>
        el(name === data.group ? "b" : "span", { class: "group" }, label),
      );
  const head = HEAD.map(([label, name]) => el("th", { scope: "col", class: name }, label));
  return [
    data.verdict &&
      el(
        "p",
        { class: "note" },
        el("b", {}, `Can B reuse A's embeddings? ${data.verdict[0]}. `),
        data.verdict[1],
      ),
    el("div", { class: "bar over" }, groups, filterButtons(data, view)),
    betterMatch(data, view),
    rowsBox(
      data,
      view,
      "Tokens of the two vocabularies",
      head,
      data.rows.map((pair) => pairRow(pair, view)),
      "No tokens in this group.",
    ),
    el("div", { class: "bar over under" }, rowsPager(data, view)),
  ];
}
