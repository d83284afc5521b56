// A button that copies ids as a JSON list.
/** @import { Attributes } from "../browser/types" */
/** @import { CopyIdsPayload } from "./types" */
import { button } from "../browser/controls.js";

/** @param {string} label @param {() => number[]} ids @param {Attributes} [attributes] */
export function copyButton(label, ids, attributes) {
  const copy = async () => {
    const text = `[${ids().join(", ")}]`;
    try {
      await navigator.clipboard.writeText(text);
      node.textContent = "Copied";
      setTimeout(() => (node.textContent = label), 1500);
    } catch {
      // Pages served over plain HTTP have no clipboard.
      prompt("Copy the ids from here:", text);
    }
  };
  const node = button(label, copy, { ...attributes, "data-exports": true });
  return node;
}

/** @param {CopyIdsPayload} data */
export function render(data) {
  return copyButton("Copy all ids", () => data.ids, { class: "button all-ids" });
}
