// Token chips with a "trained on" row and the numbers of their findings, and the list of those findings.
/** @import { ChatToken, Finding } from "./types" */
import { pointable } from "./pointing.js";
import { el } from "../browser/dom.js";
import { tokenStrip } from "../elements/token_chip.js";

const MANY_TOKENS = 60;

/**
 * Return a strip of tokens. A token that a message gave has the colour of the surrounding role.
 * @param {ChatToken[]} tokens
 * @param {{ label: string, findings: Finding[], inferred: boolean, stored?: boolean }} options
 */
export function chatStrip(tokens, { label, findings, inferred, stored }) {
  const strip = tokenStrip(tokens, { words: false, lines: tokens.length > MANY_TOKENS, label, stored });
  strip.classList.add("chat-strip");
  /** @type {number[]} */
  let before = [];
  for (const chip of strip.querySelectorAll(".token")) {
    const { origin, trained, differs, findings: numbers = [] } = /** @type {ChatToken} */ (chip.token);
    chip.removeAttribute("style");
    chip.classList.toggle("given", Boolean(origin?.messages.length));
    chip.classList.toggle("injected", Boolean(origin?.injected));
    chip.classList.toggle("differs", Boolean(differs));
    chip.append(trainedMark(trained, inferred));
    if (trained !== null) chip.dataset.trained = String(trained);
    if (numbers.length) chip.dataset.severity = findings[numbers[0]].severity;
    const starting = numbers.filter((number) => !before.includes(number));
    if (starting.length) chip.append(findingBadge(starting[0], findings[starting[0]]));
    before = numbers;
    pointable(chip, { from: "token", lines: origin?.lines ?? [], messages: origin?.messages ?? [] });
  }
  return strip;
}

/** @param {boolean | null} trained @param {boolean} inferred */
export function trainedMark(trained, inferred) {
  if (!trained) return el("span", { class: "trained-mark" });
  const label = inferred ? "trained on (inferred)" : "trained on";
  return el("span", {
    class: `trained-mark ${inferred ? "inferred" : "on"}`,
    role: "img",
    "aria-label": label,
  });
}

/** @param {number} index @param {Finding} finding */
function findingBadge(index, { severity }) {
  return el("span", { class: "finding-badge", "data-severity": severity }, String(index + 1));
}

/** Return a sentence's children, with the parts in backticks as code. @param {string} text */
export const withCode = (text) =>
  text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? el("code", {}, part) : part));

/**
 * Return the findings, each with its fix. `onShow` is called for a click on a finding that has tokens.
 * @param {Finding[]} findings @param {(index: number) => void} onShow
 */
export function findingList(findings, onShow) {
  const items = findings.map((finding, index) => {
    const { code, severity, message, effect, fix, lines, messages, page } = finding;
    const hasPlace = page !== null || lines.length > 0 || messages.length > 0;
    const title = [findingBadge(index, finding), el("b", {}, severity), el("code", {}, code)];
    const attributes = { type: "button", class: "finding-head", "data-focus": `finding-${index}` };
    const head = hasPlace
      ? el("button", { ...attributes, title: "Show where it is", onclick: () => onShow(index) }, title)
      : el("span", { class: "finding-head" }, title);
    const item = el(
      "li",
      { "data-code": code, "data-severity": severity },
      el("p", {}, head, " ", message, " ", el("span", { class: "muted" }, withCode(effect))),
      fix && el("p", {}, el("b", {}, "Fix: "), withCode(fix)),
    );
    return pointable(item, { from: "finding", lines, messages, finding: index });
  });
  return items.length > 0 && el("ol", { class: "chat-findings", "aria-label": "Findings" }, items);
}
