// Why a text is not one token: the checks that it must pass, and which of them it fails.
/** @import { View } from "../browser/types" */
/** @import { Gate, OneTokenPayload } from "./types" */
import { el } from "../browser/dom.js";
import { bringIntoSight } from "../elements/scroll_into_view.js";
import { headline } from "./headline.js";

/**
 * Return a message with its quoted parts in the token font, each in its own direction.
 * @param {string} message
 */
const sentence = (message) =>
  message
    .split(/("(?:[^"\\]|\\.)*["…])/)
    .map((part, i) => (i % 2 ? el("bdi", { class: "quoted" }, part) : part));

/** @param {Gate} gate */
function gate({ gate, blocks, message, path }) {
  return el(
    "li",
    { class: blocks ? "gate blocks" : "gate" },
    el(
      "span",
      {
        class: "sign",
        role: "img",
        "aria-label": blocks ? "prevents one token" : "does not prevent one token",
      },
      blocks ? "✗" : "✓",
    ),
    el("b", {}, gate),
    el("span", {}, sentence(message), path && el("code", { class: "muted" }, ` ${path}`)),
  );
}

/** @param {OneTokenPayload} data @param {View} view */
export function render(data, view) {
  bringIntoSight(view);
  view.state.stored ??= true;
  const blocked = data.checks.some((check) => check.blocks);
  return [
    headline(view, data.text, data),
    el("p", { class: "answer" }, el("b", {}, data.summary), blocked && " What prevents that is marked ✗."),
    el("ol", { class: "card gates" }, data.checks.map(gate)),
  ];
}
