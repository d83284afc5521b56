// A token in running text or in a diagram. It is smaller than a chip and has no id under it.
/** @import { SymbolOptions, Token } from "./types" */
import { hue, readable } from "./token_chip.js";
import { el } from "../browser/dom.js";
import { visible } from "./text.js";

/** @param {Token} token @param {SymbolOptions} [options] */
export function symbol(token, { stored = true, colour, class: extra = "", style = "", ...attributes } = {}) {
  const tint = colour == null ? "" : hue(colour);
  const classes = `symbol ${colour == null ? "" : "tinted"} ${token.kind === "unknown" ? "lost" : ""} ${extra}`;
  const label = stored ? visible(token.stored) : readable(token);
  return el("span", { class: classes, style: `${tint};${style}`, ...attributes }, el("bdi", {}, label));
}
