// One row for each program that can read a model, with a text on which it differs from the first.
/** @import { View } from "../browser/types" */
/** @import { Example, ParityPayload, ParityRow } from "./types" */
import { el } from "../browser/dom.js";
import { side } from "../diff/view.js";
import { isolated } from "../elements/text.js";
import { formToggle } from "../elements/token_chip.js";

const MARKS = { reference: "●", same: "✓", differs: "✗", failed: "?" };

/** @param {Example} example @param {View} view @param {() => void} open */
function example({ text, causes, reason, sides }, view, open) {
  return el(
    "div",
    { class: "parity-example" },
    el(
      "div",
      { class: "bar" },
      el("span", {}, el("span", { class: "muted" }, "On "), isolated(text)),
      causes.map((cause) => el("code", { class: "parity-cause" }, cause)),
      view.live && el("button", { class: "button end", type: "button", onclick: open }, "Open both traces"),
    ),
    el("p", { dir: "ltr" }, reason),
    sides.map((each, i) => side(each, i, view, false)),
  );
}

/** @param {ParityRow} row @param {number} index @param {View} view */
function reading({ label, name, state, agreement, error, examples }, index, view) {
  return el(
    "section",
    { class: "parity-row", "data-state": state },
    el(
      "div",
      { class: "bar" },
      el("span", { class: "parity-mark", "aria-hidden": "true" }, MARKS[state]),
      el("b", {}, label),
      name && el("span", { class: "muted", dir: "ltr" }, name),
      el("span", { class: "end" }, agreement),
    ),
    error && el("p", { class: "parity-example", dir: "ltr" }, error),
    examples.map((each, i) => example(each, view, () => view.emit("open_traces", [index, i]))),
  );
}

/** @param {ParityPayload} data @param {View} view */
export function render({ summary, rows, method }, view) {
  const hasTokens = rows.some((row) => row.examples.length);
  return [
    el(
      "div",
      { class: "card parity" },
      el(
        "div",
        { class: "bar" },
        el("b", { class: "title", role: "status", dir: "ltr" }, summary),
        hasTokens && el("span", { class: "end" }, formToggle(view)),
      ),
      rows.map((row, index) => reading(row, index, view)),
    ),
    rows.length > 1 && el("p", { class: "muted parity-method" }, method),
  ];
}
