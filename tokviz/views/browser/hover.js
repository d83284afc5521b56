// Linked hover: pointing at a node highlights every node that comes from the same part of the source text.
import { targetOf } from "./dom.js";
import { reveal } from "./redraw.js";

/**
 * Link a node to the source span [start, end), and return the node.
 * While it has the pointer or the focus, each linked node that overlaps it gets the class "lit".
 * @template {HTMLElement} Linked
 * @param {Linked} node @param {number | null} start @param {number | null} end
 */
export function link(node, start, end) {
  if (start == null) return node;
  node.sourceSpan = [start, Math.max(end, start + 1)];
  node.setAttribute("data-start", String(start));
  return node;
}

/**
 * Give the class `name` to the linked nodes that overlap `span`, and return them. The others lose the class.
 * @param {HTMLElement} root @param {[number, number] | null} span @param {string} name
 */
export function markSpan(root, span, name) {
  const marked = [];
  for (const node of root.querySelectorAll(span ? "[data-start]" : `.${name}`)) {
    const on = Boolean(span) && node.sourceSpan[0] < span[1] && span[0] < node.sourceSpan[1];
    node.classList.toggle(name, on);
    if (on) marked.push(node);
  }
  return marked;
}

/**
 * Turn on linked hover for a view. Other scrolling boxes scroll to their first highlighted node.
 * @param {HTMLElement} root
 */
export function linkHover(root) {
  /** @type {HTMLElement | null} */
  let current = null;
  /** @param {HTMLElement | null} target */
  const light = (target) => {
    const node = target?.closest("[data-start]") ?? null;
    if (node === current) return;
    current = node;
    const seen = new Set([node?.closest("[data-scroll]")]);
    for (const lit of markSpan(root, node?.sourceSpan, "lit")) {
      const box = lit.closest("[data-scroll]");
      if (!seen.has(box)) reveal(lit);
      seen.add(box);
    }
  };
  for (const name of ["pointerover", "focusin"])
    root.addEventListener(name, (event) => light(targetOf(event)));
  for (const name of ["pointerleave", "focusout"]) root.addEventListener(name, () => light(null));
}
