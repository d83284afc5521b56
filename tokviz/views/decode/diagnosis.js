// Why another program's decoded text differs: both texts, and each cause that gives the other text.
/** @import { DiagnosisPayload } from "./types" */
import { el } from "../browser/dom.js";
import { visible } from "../elements/text.js";

/** @param {DiagnosisPayload["sides"][0]} side */
function text({ label, runs }) {
  const parts = runs.map((run) => el(run.differs ? "mark" : "span", {}, visible(run.text)));
  return [el("b", {}, label), el("div", { class: "mono" }, parts.length ? parts : el("i", {}, "nothing"))];
}

/** @param {DiagnosisPayload["explanations"][0]} explanation */
function cause({ causes, changes }) {
  const lines = changes.map(({ differs, there }) => [
    el("p", {}, differs),
    el("p", { class: "muted" }, el("b", {}, "To fix it there: "), there),
  ]);
  return el("div", { class: "card decoded-cause" }, el("code", {}, causes), lines);
}

/** @param {DiagnosisPayload} data */
export function render(data) {
  return el(
    "div",
    { class: "decoded" },
    el("p", { class: "decoded-summary", role: "status" }, data.matches && "✓ ", data.summary),
    el("div", { class: "decoded-sides" }, data.sides.map(text)),
    data.notices.map((notice) => el("p", { class: "note" }, notice)),
    data.explanations.map(cause),
  );
}
