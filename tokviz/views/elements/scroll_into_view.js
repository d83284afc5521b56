/** @import { ScrollingView } from "./types" */

/**
 * Scroll a newly opened panel into view, once, if its payload asks for that.
 * @param {ScrollingView} view
 */
export function bringIntoSight(view) {
  if (!view.data.bringIntoSight || view.wasInSight) return;
  view.wasInSight = true;
  setTimeout(() => {
    const behavior = matchMedia("(prefers-reduced-motion)").matches ? "auto" : "smooth";
    // Show only the top of a tall panel, so that the tokens above it stay on the screen.
    view.root.style.scrollMarginBottom = `${Math.min(12, 0.62 * innerHeight - view.root.offsetHeight)}px`;
    view.root.scrollIntoView({ block: "nearest", behavior });
  }, 100);
}
