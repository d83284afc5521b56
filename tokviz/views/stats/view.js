// The figures of several tokenizers on a corpus, and the outlier lines of the corpus.
/** @import { Child, View } from "../browser/types" */
/** @import { CorpusLine, FigureTable, LineTable, StatsPayload } from "./types" */
import { el, number } from "../browser/dom.js";
import { roving } from "../browser/keyboard.js";
import { visible } from "../elements/text.js";

/** @param {FigureTable | LineTable} table */
const names = ({ names, labels }) =>
  names.map((name, i) => el("th", { scope: "col", class: "number", title: name }, el("bdi", {}, labels[i])));
/** @param {string} label @param {Child} head @param {Child} rows */
const box = (label, head, rows) =>
  el(
    "div",
    { class: "corpus card" },
    el("table", { "aria-label": label }, el("thead", {}, el("tr", {}, head)), el("tbody", {}, rows)),
  );

/** @param {FigureTable} data */
function figures(data) {
  const rows = data.rows.map(([label, meaning, values]) =>
    el(
      "tr",
      {},
      el("th", { scope: "row", title: meaning }, label),
      values.map((value) => el("td", { class: "number" }, value)),
    ),
  );
  return box("Figures", [el("td", {}), names(data)], rows);
}

/** @param {CorpusLine} line @param {number} index @param {View} view */
function lineRow([corpus, line, text, counts], index, view) {
  const most = Math.max(...counts);
  const shown = el(
    "bdi",
    {},
    text.split(/(?<=\S) (?=\S)/).map((word, at) => [at > 0 && " ", visible(word)]),
  );
  const open = view.live && el("button", { type: "button", class: "button" }, "Side by side");
  return el(
    "tr",
    view.live ? { class: "opens", onclick: () => view.emit("open", index) } : {},
    el("td", { class: "place muted", title: corpus }, el("bdi", {}, corpus), `:${line}`),
    el("td", { class: "sample" }, shown),
    counts.map((count) =>
      el("td", { class: "number" }, el(count === most ? "b" : "span", {}, number(count))),
    ),
    view.live && el("td", {}, open),
  );
}

/** @param {LineTable} data @param {View} view */
function lines(data, view) {
  if (!data.rows.length) return el("p", { class: "muted" }, data.empty);
  const head = [
    el("th", { scope: "col" }, "Line"),
    el("th", { scope: "col" }, "Text"),
    names(data),
    view.live && el("td", {}),
  ];
  return roving(
    box(
      "Lines",
      head,
      data.rows.map((row, index) => lineRow(row, index, view)),
    ),
    "button",
  );
}

/** @param {StatsPayload} data @param {View} view */
export function render(data, view) {
  const notes = (data.notes ?? []).map((note) => el("p", { class: "muted" }, note));
  return [...notes, data.figures && figures(data.figures), data.lines && lines(data.lines, view)];
}
