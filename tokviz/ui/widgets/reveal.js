// Scrolls a panel that was just opened into view.

const WATCH_MS = 1500;

/**
 * Scroll to the panel, and again while its views are drawn. Return the function that stops this.
 * @param {{ data: { panel: string } }} component `panel` is the panel's CSS selector.
 */
export function revealPanel({ data }) {
  const panel = document.querySelector(data.panel);
  if (!panel) return;
  const growth = new ResizeObserver(() => panel.scrollIntoView({ block: "nearest" }));
  const stop = () => growth.disconnect();
  growth.observe(panel);
  setTimeout(stop, WATCH_MS);
  for (const action of ["wheel", "pointerdown", "keydown"]) addEventListener(action, stop, { once: true });
  return stop;
}
