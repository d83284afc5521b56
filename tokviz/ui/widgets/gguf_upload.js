// Gives one of Streamlit's upload widgets only the header of each GGUF file that is chosen or dropped.
import { withoutWeights } from "./gguf_header.js";

/**
 * Start watching the widget, and return the function that stops watching.
 * @param {{ parentElement: ShadowRoot, data: { widget: string, limit: number } }} component
 *   `widget` is the widget's CSS selector.
 */
export function watchUploads({ parentElement, data }) {
  /** @param {Event} event */
  const intercept = async (event) => {
    const widget = event.target instanceof Element ? event.target.closest(data.widget) : null;
    const input = /** @type {HTMLInputElement} */ (widget?.querySelector("input[type=file]"));
    if (!input || (event instanceof CustomEvent && event.detail === "sliced")) return;
    const files = [...((event instanceof DragEvent ? event.dataTransfer : input).files ?? [])];
    if (!files.some((file) => file.size > 1_000_000 || /\.gguf$/i.test(file.name))) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    const sliced = new DataTransfer();
    // Streamlit gets a file that cannot be read as it is, and shows its own error.
    for (const file of files) sliced.items.add(await withoutWeights(file, data.limit).catch(() => file));
    input.files = sliced.files;
    input.dispatchEvent(new CustomEvent("change", { bubbles: true, detail: "sliced" }));
  };
  const watching = new AbortController();
  for (const type of ["change", "drop"]) {
    window.addEventListener(type, intercept, { capture: true, signal: watching.signal });
  }
  parentElement.host.setAttribute("data-watches-uploads", "");
  return () => watching.abort();
}
