// A token in running text or in a diagram: smaller than a chip, and with no id under it.
import { hue, readable } from "./token_chip.js";
import { el } from "../core/core.js";
import { visible } from "./text.js";

// Options: stored, colour (an index into the hues; grey without one), and any attributes.
export function symbol(token, { stored = true, colour, class: extra = "", style = "", ...attributes } = {}) {
  const tint = colour == null ? "" : hue(colour);
  const classes = `symbol ${colour == null ? "" : "tinted"} ${token.kind === "unknown" ? "lost" : ""} ${extra}`;
  const label = stored ? visible(token.stored) : readable(token);
  return el("span", { class: classes, style: `${tint};${style}`, ...attributes }, el("bdi", {}, label));
}
