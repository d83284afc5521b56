// A share link, and the button that copies it.
/** @import { LinkPayload } from "./types" */
import { button } from "../browser/controls.js";
import { el } from "../browser/dom.js";

/** @param {LinkPayload} data */
export function render(data) {
  /** @type {HTMLInputElement} */
  const field = el("input", {
    readonly: true,
    value: data.address,
    "aria-label": "Link",
    onfocus: () => field.select(),
  });
  const copy = button("Copy link", async () => {
    try {
      await navigator.clipboard.writeText(data.address);
      copy.textContent = "Copied";
    } catch {
      // Pages served over plain HTTP have no clipboard.
      field.focus();
      copy.textContent = "Press Ctrl+C";
    }
  });
  return el("div", { class: "share-link" }, field, copy);
}
