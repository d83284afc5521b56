// A share link, and the button that copies it.
import { button, el } from "../core/core.js";

export function render(data) {
  const field = el("input", { readonly: true, value: data.address, "aria-label": "Link", onfocus: () => field.select() });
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
