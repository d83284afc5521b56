// Builds elements, and formats the numbers in them.
/** @import { Attributes, Child } from "./types" */

/**
 * Return a new element: `el("b", { class: "x", onclick }, "text", child)`.
 * Strings become text nodes, never markup. Arrays are flattened. An attribute or child that is null,
 * undefined or false is left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Attributes} [attributes] @param {Child[]} children
 */
export function el(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const name in attributes) {
    const value = attributes[name];
    if (value == null || value === false) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    else node.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of flatten(children)) if (child != null && child !== false) node.append(child);
  return node;
}

/**
 * Return nested children as one flat list.
 * @param {unknown[]} children
 */
export const flatten = (children) =>
  /** @type {(Node | string | false | null)[]} */ (children.flat(Infinity));

/**
 * Return the element on which an event happened.
 * @param {Event} event
 */
export const targetOf = (event) => /** @type {HTMLElement} */ (event.target);

/**
 * Return a number with thousands separators: "1,234".
 * @param {number} value
 */
export const number = (value) => value.toLocaleString("en-US");

/**
 * Return a number with its noun: "1 token" or "2 tokens".
 * @param {number} value @param {string} noun
 */
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
