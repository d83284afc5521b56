// Makes a download or a copy wait until the page has caught up with the text, so that it never has an old result.

/**
 * Catch clicks on exporting buttons while `isBehind()` is true. Return a function that repeats the last one.
 * @param {string} selector @param {() => boolean} isBehind
 */
export function holdExports(selector, isBehind) {
  /** @type {(() => HTMLElement | null) | null} */
  let find = null;
  /** @param {Event} event */
  const hold = (event) => {
    const button = isBehind() && /** @type {Element} */ (event.composedPath()[0]).closest(selector);
    if (!button) return;
    event.preventDefault();
    event.stopPropagation();
    // A view that is redrawn has a new button.
    const root = /** @type {ParentNode} */ (/** @type {unknown} */ (button.getRootNode()));
    find = () => (button.isConnected ? button : root instanceof ShadowRoot ? root.querySelector(selector) : null);
  };
  addEventListener("click", hold, true);
  return () => {
    const button = find?.();
    find = null;
    button?.click();
  };
}
