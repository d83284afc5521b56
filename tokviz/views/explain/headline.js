// A text, an arrow and its tokens: the first line of an explanation.
/** @import { FormView, Token } from "../elements/types" */
import { formToggle, tokenChip } from "../elements/token_chip.js";
import { el, number } from "../browser/dom.js";
import { isolated } from "../elements/text.js";

/**
 * `reading` is the text that byte-level characters represent. `more` counts the tokens that are left out.
 * @param {FormView} view @param {string} text
 * @param {{ tokens: Token[], more: number, reading?: string | null, firstColour?: number }} options
 */
export function headline(view, text, { tokens, more, reading, firstColour = 0 }) {
  const chips = tokens.map((token, i) =>
    tokenChip(token, { stored: view.state.stored, colour: firstColour + i, echo: true }),
  );
  return el(
    "div",
    { class: "bar headline" },
    isolated(text, { class: "text subject" }),
    reading && el("span", { class: "reading", dir: "ltr" }, "(", isolated(reading), ")"),
    el("span", { class: "arrow", "aria-hidden": "true" }, "→"),
    el(
      "span",
      { class: "result" },
      chips,
      more > 0 && `… ${number(more)} more`,
      !chips.length && "no tokens",
    ),
    el("span", { class: "end" }, formToggle(view)),
  );
}
