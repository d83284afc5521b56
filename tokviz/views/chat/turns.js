// One turn of a chat: a band with its role, its tokens or its text, and what the template lost of it.
/** @import { View } from "../browser/types" */
/** @import { ChatPayload, Losses, Turn } from "./types" */
import { chatStrip } from "./chat_tokens.js";
import { pointable } from "./pointing.js";
import { roleStyle } from "./roles.js";
import { el, number } from "../browser/dom.js";
import { isolated, visible } from "../elements/text.js";

/** Return a line for each part of the input that is not in the text. @param {Losses} losses */
export function lossLines({ shown, more }) {
  const lines = shown.map(({ kind, path, text }) =>
    el(
      "p",
      { class: "chat-loss" },
      el("b", {}, kind),
      ` from ${path}: `,
      el(kind === "trimmed" ? "span" : "s", {}, isolated(text)),
    ),
  );
  return [lines, more > 0 && el("p", { class: "chat-loss" }, `… and ${number(more)} more losses`)];
}

/** @param {Turn} turn */
function about({ role, message, prompt, tokens }) {
  if (prompt) return "generation prompt";
  if (message !== null) return `messages[${message}]`;
  if (tokens.some((token) => token.origin.messages.length)) return "from the template and its inputs";
  return role === null ? "" : "no message gave this turn";
}

/**
 * Return children that show a text with marks. Spaces stay spaces, so that the text wraps as a text.
 * @param {string} text
 */
export const readableText = (text) =>
  text.split(/( +|\n)/).map((part) => [/^ +$/.test(part) ? part : visible(part), part === "\n" && el("br")]);

/** @param {Turn["runs"][number]} run */
function textRun({ text, origin }) {
  const classes = [origin.messages.length && "given", origin.injected && "injected"].filter(Boolean);
  const node = el("span", { class: ["text-run", ...classes].join(" ") }, readableText(text));
  return pointable(node, { from: "token", lines: origin.lines, messages: origin.messages });
}

/** @param {Turn} turn @param {ChatPayload} data @param {View} view */
export function turnBand(turn, data, view) {
  const role = turn.role?.slice(0, 40) ?? "template";
  const options = { label: `Tokens of ${role} ${about(turn)}`, stored: view.state.stored };
  return el(
    "div",
    { class: `chat-turn${turn.role === null ? " no-role" : ""}`, style: roleStyle(turn.role) },
    el("p", { class: "turn-title" }, el("b", {}, role), el("span", { class: "muted" }, about(turn))),
    view.state.show === "text"
      ? el("p", { class: "turn-text" }, turn.runs.map(textRun))
      : chatStrip(turn.tokens, { ...options, findings: data.findings, inferred: data.inferred }),
    lossLines(turn.losses),
  );
}
