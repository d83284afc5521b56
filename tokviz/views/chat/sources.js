// The messages and the template of a chat, for notebooks and exported files. The app has editors instead.
/** @import { Message, Target } from "./types" */
import { MOST_LINES, codeLines } from "./code_lines.js";
import { TOOLS, lightSources, pointable } from "./pointing.js";
import { roleStyle } from "./roles.js";
import { el } from "../browser/dom.js";
import { roving } from "../browser/keyboard.js";

/** @param {Message} message */
function messageCard({ index, role, fields }) {
  const card = el(
    "div",
    { class: "source-message", style: roleStyle(role) },
    el("b", {}, role.slice(0, 40)),
    index !== TOOLS && el("span", { class: "muted" }, ` messages[${index}]`),
    fields.map(({ name, text }) =>
      el("p", {}, name && el("span", { class: "muted" }, `${name}: `), el("bdi", {}, text)),
    ),
  );
  return pointable(card, { from: "message", messages: [index] });
}

/**
 * Return the panel, and the function that lights a target in it.
 * @param {Message[]} messages @param {string} template
 */
export function sourcePanel(messages, template) {
  const lines = codeLines(template, true)
    .slice(0, MOST_LINES)
    .map((line, index) => pointable(line, { from: "line", lines: [index + 1] }));
  /** @param {string} name @param {string} classes @param {HTMLElement[]} nodes */
  const box = (name, classes, nodes) => [
    el("p", { class: "source-title" }, name),
    roving(
      el("div", { class: classes, role: "group", "aria-label": name, "data-scroll": name }, nodes),
      "[data-points]",
    ),
  ];
  const node = el(
    "div",
    { class: "chat-sources" },
    box("Messages", "source-messages", messages.map(messageCard)),
    box("Template", "card code-lines", lines),
  );
  /** @param {Target | null} target */
  const show = (target) => {
    lightSources(node, "line", target);
    lightSources(node, "message", target);
  };
  return { node, show };
}
