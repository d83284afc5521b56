// A button that copies ids as a JSON list.
import { button } from "../core/core.js";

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
  const node = button(label, copy, attributes);
  return node;
}

export function render(data) {
  return copyButton("Copy all ids", () => data.ids, { class: "button all-ids" });
}
