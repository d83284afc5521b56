// A template or a JSON text as numbered lines. The editors draw these behind their text box.
import { el } from "../browser/dom.js";

/** Above this many lines, a text is shown without numbers, because each line is an element. */
export const MOST_LINES = 3000;
const JINJA = /(\{#[\s\S]*?(?:#\}|$)|\{%[\s\S]*?(?:%\}|$)|\{\{[\s\S]*?(?:\}\}|$))/;
/** @type {Record<string, string>} */
const TAGS = { "{#": "jinja-comment", "{%": "jinja-statement", "{{": "jinja-output" };

/**
 * Return one element for each line. With `isJinja`, comments and statements look different from output.
 * @param {string} text @param {boolean} isJinja
 */
export function codeLines(text, isJinja) {
  const newLine = () => el("div", { class: "code-line" });
  const lines = [newLine()];
  for (const piece of isJinja ? text.split(JINJA) : [text]) {
    const tag = isJinja && TAGS[piece.slice(0, 2)];
    piece.split("\n").forEach((part, index) => {
      if (index) lines.push(newLine());
      if (part) lines.at(-1).append(tag ? el("span", { class: tag }, part) : part);
    });
  }
  return lines;
}
