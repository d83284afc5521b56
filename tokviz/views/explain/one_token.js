// Why a text is not one token: each gate on the way, and which of them stand in it.
import { el } from "../core/core.js";
import { bringIntoSight } from "../elements/scroll_into_view.js";
import { headline } from "./headline.js";

// Quoted text keeps to its own direction, and is set as tokens are.
const sentence = (message) => message.split(/("(?:[^"\\]|\\.)*["…])/).map((part, i) => (i % 2 ? el("bdi", { class: "quoted" }, part) : part));

function gate({ gate, blocks, message, path }) {
  return el(
    "li",
    { class: blocks ? "gate blocks" : "gate" },
    el("span", { class: "sign", role: "img", "aria-label": blocks ? "stands in the way" : "does not stand in the way" }, blocks ? "✗" : "✓"),
    el("b", {}, gate),
    el("span", {}, sentence(message), path && el("code", { class: "muted" }, ` ${path}`)),
  );
}

export function render(data, view) {
  bringIntoSight(view);
  view.state.stored ??= true;
  const blocked = data.checks.some((check) => check.blocks);
  return [
    headline(view, data.text, data),
    el("p", { class: "answer" }, el("b", {}, data.summary), blocked && " What stands in the way is marked ✗."),
    el("ol", { class: "card gates" }, data.checks.map(gate)),
  ];
}
