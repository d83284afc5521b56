// Keyboard movement inside a group of nodes.
import { targetOf } from "./dom.js";

/** @type {Record<string, number>} */
const MOVES = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1, Home: -Infinity, End: Infinity };

/**
 * Make the `selector` nodes in `box` one tab stop, and return `box`. Arrows, Home and End move between them.
 * @param {HTMLElement} box @param {string} selector @param {(node: HTMLElement) => void} [onMove]
 */
export function roving(box, selector, onMove) {
  const items = () => [...box.querySelectorAll(selector)];
  /** @param {HTMLElement} stop */
  const stopAt = (stop) => {
    for (const item of items()) item.tabIndex = item === stop ? 0 : -1;
  };
  const chosen = `:is(${selector}):is([aria-selected="true"], :focus)`;
  const reset = () => stopAt(box.querySelector(chosen) ?? box.querySelector(selector));
  reset();
  box.addEventListener("fill", reset);
  box.addEventListener("focusin", (event) => targetOf(event).matches(selector) && stopAt(targetOf(event)));
  box.addEventListener("keydown", (event) => {
    const all = items();
    const from = all.indexOf(targetOf(event));
    if (!(event.key in MOVES) || from < 0 || event.altKey || event.metaKey) return;
    event.preventDefault();
    const next = all[Math.max(0, Math.min(all.length - 1, from + MOVES[event.key]))];
    next.focus();
    onMove?.(next);
  });
  return box;
}
