// A panel that the reader has just opened may start below the fold. If its payload asks, bring it up, once.
export function bringIntoSight(view) {
  if (!view.data.bringIntoSight || view.wasInSight) return;
  view.wasInSight = true;
  setTimeout(() => {
    const behavior = matchMedia("(prefers-reduced-motion)").matches ? "auto" : "smooth";
    // A taller one would push the tokens that it is about off the screen.
    if (view.root.offsetHeight < 0.7 * innerHeight) view.root.scrollIntoView({ block: "nearest", behavior });
  }, 100);
}
