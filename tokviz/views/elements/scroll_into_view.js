// A panel that the reader has just opened may start below the fold. If its payload asks, bring it up, once.
export function bringIntoSight(view) {
  if (!view.data.bringIntoSight || view.wasInSight) return;
  view.wasInSight = true;
  setTimeout(() => {
    const behavior = matchMedia("(prefers-reduced-motion)").matches ? "auto" : "smooth";
    // Of a tall one only the top, so that the tokens that it is about stay on the screen.
    view.root.style.scrollMarginBottom = `${Math.min(12, 0.62 * innerHeight - view.root.offsetHeight)}px`;
    view.root.scrollIntoView({ block: "nearest", behavior });
  }, 100);
}
