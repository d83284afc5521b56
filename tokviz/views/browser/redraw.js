// Redraws a part of a view without losing the reader's focus or scroll position.
/** @import { Child } from "./types" */
import { el, flatten } from "./dom.js";

/** How long the parts that are not urgent wait after a redraw, in case another one follows. */
export const PAUSE_MS = 150;
/** How long after a key the outdated parts are dimmed. Dimming them at once would delay the new tokens. */
export const DIM_MS = 80;

/**
 * Scroll the nearest [data-scroll] box until `node` is visible. The page itself never scrolls.
 * @param {HTMLElement} node
 */
export function reveal(node) {
  const box = node.closest("[data-scroll]");
  if (!box) return;
  const [inner, outer] = [node.getBoundingClientRect(), box.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    box.scrollTop += inner.top - outer.top - Math.max(0, (outer.height - inner.height) / 2);
  }
}

/**
 * Like `reveal`, but also keep the node clear of a sticky header, and scroll the page if the box is cut off.
 * @param {HTMLElement} node
 */
export function revealOnScreen(node) {
  reveal(node);
  node.scrollIntoView({ block: node.getBoundingClientRect().height > innerHeight / 2 ? "start" : "nearest" });
}

/**
 * Return an empty block for a [data-scroll] box, which is later filled with `build()`.
 * `replace` fills a visible or new block at once. The others wait for a pause, so that typing stays fast.
 * In a preview, they wait for `fillBlocks`.
 * @param {() => Node[]} build
 */
export function lazyBlock(build) {
  const block = el("div", { class: "block" });
  block.fill = () => {
    block.fill = null;
    block.append(...build());
    block.style.height = "";
    block.dispatchEvent(new Event("fill", { bubbles: true }));
  };
  setTimeout(() => block.isConnected && !block.closest(".preview") && block.fill?.(), PAUSE_MS);
  return block;
}

/** Fill the blocks that are still empty, and return whether there were any. @param {HTMLElement} root */
export function fillBlocks(root) {
  const empty = [...root.querySelectorAll(".block")].filter((block) => block.fill);
  for (const block of empty) block.fill();
  return empty.length > 0;
}

/** @param {HTMLElement} box */
function measure(box) {
  const blocks = [...box.querySelectorAll(".block")].map((block) => block.offsetHeight);
  return { top: box.scrollTop, height: box.clientHeight, blocks };
}

/** @param {HTMLElement} box @param {Partial<ReturnType<typeof measure>>} [measured] */
function restore(box, { top = 0, height = 0, blocks = [] } = {}) {
  let y = 0;
  box.querySelectorAll(".block").forEach((block, i) => {
    const unseen = blocks[i] && (y > top + height || y + blocks[i] < top);
    if (!unseen) block.fill?.();
    else if (block.fill) block.style.height = `${blocks[i]}px`;
    y += blocks[i] ?? 0;
  });
  if (top) box.scrollTop = top;
}

/**
 * Replace the children of `box`. A child that is passed again stays where it is.
 * A new node takes over the focus or scroll position of the old one with the same data-focus or data-scroll.
 * @param {HTMLElement} box @param {Child[]} children
 */
export function replace(box, ...children) {
  const focused = /** @type {HTMLElement} */ (/** @type {ShadowRoot} */ (box.getRootNode()).activeElement);
  const focus = box.contains(focused) ? focused.dataset.focus : undefined;
  const scrollers = () => [...box.querySelectorAll("[data-scroll]")];
  const places = new Map(scrollers().map((node) => [node.dataset.scroll, measure(node)]));
  const wanted = /** @type {(Node | string)[]} */ (flatten(children).filter(Boolean));
  for (const child of [...box.childNodes]) if (!wanted.includes(child)) child.remove();
  let next = box.firstChild;
  for (const child of wanted) {
    if (child === next) next = next.nextSibling;
    else if (next) next.before(child);
    else box.append(child);
  }
  for (const node of scrollers()) restore(node, places.get(node.dataset.scroll));
  if (focus) box.querySelector(`[data-focus="${CSS.escape(focus)}"]`)?.focus({ preventScroll: true });
}
