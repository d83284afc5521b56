// The 256 bytes, and the byte-level character that represents each.
/** @import { AlphabetPayload } from "./types" */
import { el } from "../browser/dom.js";
import { hex } from "../elements/text.js";

/** @param {AlphabetPayload} data */
export function render(data) {
  /** @param {string} letter @param {number} byte */
  const cell = (letter, byte) => {
    const classes = `byte-cell${letter.codePointAt(0) === byte ? "" : " moved"}${data.used.includes(byte) ? " used" : ""}`;
    return el("span", { class: classes }, letter, el("small", {}, hex([byte])));
  };
  const legend =
    "All 256 bytes and their letters. Shaded ones would be invisible, so they borrow a letter. Your text uses the ringed ones.";
  return [
    el("p", { class: "muted" }, legend),
    el(
      "div",
      { class: "alphabet", role: "img", "aria-label": "The byte-level alphabet" },
      [...data.letters].map(cell),
    ),
  ];
}
