// Links tokens, template lines, messages and findings. In the app they are in separate components, so
// they tell each other through an event on a shared scope: the window, or the root of a standalone view.
/** @import { Target } from "./types" */
import { targetOf } from "../browser/dom.js";
import { reveal } from "../browser/redraw.js";

/** Takes the place of a message's index for the tools. view.py has the same value. */
export const TOOLS = -1;
const EVENT = "tokviz-chat-pointing";

/** @param {EventTarget} scope @param {Target | null} target */
export const announce = (scope, target) => scope.dispatchEvent(new CustomEvent(EVENT, { detail: target }));

/**
 * Call `onTarget` whenever the reader points elsewhere, for as long as `node` is on the page.
 * @param {EventTarget} scope @param {Node} node @param {(target: Target | null) => void} onTarget
 */
export function follow(scope, node, onTarget) {
  /** @param {Event} event */
  const listener = (event) => {
    if (node.isConnected) onTarget(/** @type {CustomEvent} */ (event).detail);
    else scope.removeEventListener(EVENT, listener);
  };
  scope.addEventListener(EVENT, listener);
  announce(scope, null); // this also removes the listeners of the nodes that a redraw replaced
}

/**
 * Say what the reader points at when the pointer or the focus is on `node`, and return the node.
 * @param {HTMLElement} node @param {Partial<Target> & Pick<Target, "from">} target
 */
export function pointable(node, target) {
  node.chatTarget = { lines: [], messages: [], ...target };
  node.dataset.points = target.from;
  return node;
}

/**
 * Announce the pointable nodes in `box` as the reader visits them, and return `box`.
 * @param {EventTarget} scope @param {HTMLElement} box
 */
export function announceVisits(scope, box) {
  /** @type {HTMLElement | null} */
  let current = null;
  /** @param {HTMLElement | null} node */
  const visit = (node, focused = false) => {
    if (node === current && !focused) return;
    current = node;
    announce(scope, node && { ...node.chatTarget, focused });
  };
  box.addEventListener("pointerover", (event) => visit(targetOf(event).closest("[data-points]")));
  box.addEventListener("focusin", (event) => visit(targetOf(event).closest("[data-points]"), true));
  for (const name of ["pointerleave", "focusout"]) box.addEventListener(name, () => visit(null));
  return box;
}

/**
 * Give the class "pointed" to the nodes that match, take it from the others, and return the matches.
 * With `scroll`, the first match is brought into view in its box.
 * @param {Iterable<HTMLElement>} nodes @param {(node: HTMLElement) => boolean} matches @param {boolean} scroll
 */
export function light(nodes, matches, scroll) {
  const lit = [...nodes].filter((node) => node.classList.toggle("pointed", matches(node)));
  if (scroll && lit.length) reveal(lit[0]);
  return lit;
}

/**
 * Light the template lines or the messages in `box` that a target names.
 * @param {HTMLElement} box @param {"line" | "message"} kind @param {Target | null} target
 */
export function lightSources(box, kind, target) {
  const key = kind === "line" ? "lines" : "messages";
  /** @param {HTMLElement} node */
  const matches = (node) => Boolean(target?.[key].includes(node.chatTarget[key][0]));
  light(box.querySelectorAll(`[data-points="${kind}"]`), matches, target?.from !== kind);
}
