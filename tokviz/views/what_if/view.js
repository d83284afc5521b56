// The edited tokenizer's tokens above the original's. Tokens that only one side has are highlighted.
/** @import { View } from "../browser/types" */
/** @import { Token } from "../elements/types" */
/** @import { WhatIfPayload, WhatIfSide } from "./types" */
import { formToggle, tokenStrip } from "../elements/token_chip.js";
import { count, el, number } from "../browser/dom.js";
import { bringIntoSight } from "../elements/scroll_into_view.js";
import { isolated } from "../elements/text.js";

/** @param {Token} token */
const identity = (token) => `${token.id} ${token.start} ${token.end} ${token.count}`;

/** @param {WhatIfPayload} payload */
function verdict({ edits, sameIds, sameColumns, sides: [original, edited] }) {
  if (!edits.length) return "No edits yet: switch a step off, or change an option.";
  if (!sameIds) return "The ids change.";
  if (!sameColumns) return "The same ids, but offsets, word ids or type ids change.";
  return original.decoded === edited.decoded
    ? "Nothing changes for this text."
    : "The same ids, but they decode differently.";
}

/**
 * @param {string} name @param {WhatIfSide} own @param {WhatIfSide} other
 * @param {{ stored: boolean, words: boolean, decodes: boolean, difference?: number }} options
 */
function side(name, own, other, { stored, words, decodes, difference }) {
  const strip = tokenStrip(own.tokens, {
    stored,
    words,
    echo: name === "Original",
    label: `${name} tokens`,
    scroll: name,
    lines: false,
  });
  const shared = new Set(other.tokens.map(identity));
  for (const chip of strip.querySelectorAll(".token"))
    chip.classList.add(shared.has(identity(chip.token)) ? "kept" : "changed");
  return el(
    "section",
    { class: `what-if-side${strip.querySelector(".changed") ? " differs" : ""}`, "data-side": name },
    el(
      "p",
      { class: "what-if-side-name" },
      el("b", {}, name),
      ` ${count(own.count, "token")}`,
      difference ? ` (${difference > 0 ? "+" : "−"}${number(Math.abs(difference))})` : null,
    ),
    strip,
    decodes &&
      el(
        "p",
        { class: "what-if-decoded" },
        el("span", { class: "muted" }, "decodes to "),
        isolated(own.decoded),
      ),
  );
}

/** @param {WhatIfPayload} data @param {View} view */
export function render(data, view) {
  bringIntoSight(view);
  const [original, edited] = data.sides;
  /** @param {WhatIfSide} side */
  const wordStarts = ({ tokens }) =>
    tokens
      .filter((token, i) => token.word != null && token.word !== tokens[i - 1]?.word)
      .map((token) => token.start)
      .join();
  // Word brackets and decoded text need space, so they are shown only if an edit changes them.
  const options = {
    stored: view.state.stored,
    words: wordStarts(original) !== wordStarts(edited),
    decodes: original.decoded !== edited.decoded,
  };
  return [
    el(
      "div",
      { class: "bar outcome" },
      el("b", { role: "status" }, verdict(data)),
      el("span", { class: "end" }, formToggle(view)),
    ),
    el(
      "div",
      { class: "card" },
      side("Edited", edited, original, { ...options, difference: edited.count - original.count }),
      side("Original", original, edited, options),
    ),
    el(
      "p",
      { class: "edits muted" },
      data.part,
      data.edits.map((edit) => el("code", {}, edit)),
    ),
  ];
}
