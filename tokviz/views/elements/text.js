// Makes any text readable, with marks for invisible characters, whole graphemes and the right direction.
/** @import { Attributes } from "../browser/types" */
import { el } from "../browser/dom.js";
import marks from "../core/marks.json" with { type: "json" };

/** @type {Record<string, string[]>} The label and the name of each invisible character that has them. */
const MARKS = marks;
const INVISIBLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}\p{Default_Ignorable_Code_Point}\ufffd]/u;
const SHAPERS = /\u200c|\u200d|[\ufe00-\ufe0f]/u;
const EMOJI_SEQUENCE =
  /^[\p{Extended_Pictographic}#*0-9].*([\p{Extended_Pictographic}\p{EMod}]|\ufe0f|\u20e3|\u{e007f})$/u;
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
const segmenter = new Intl.Segmenter();

/** @param {string} text */
export const isAscii = (text) => /^[\0-\x7f]*$/.test(text);

/**
 * Split a text into what readers see as single characters. CR LF stays two, as it is for a tokenizer.
 * @param {string} text
 */
export function graphemes(text) {
  if (isAscii(text)) return [...text];
  return [...segmenter.segment(text)].flatMap(({ segment }) => (segment === "\r\n" ? ["\r", "\n"] : segment));
}

/** @param {string} char */
export const codePoint = (char) => `U+${char.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
/** @param {Iterable<number>} bytes */
export const hex = (bytes) => [...bytes].map((b) => b.toString(16).toUpperCase().padStart(2, "0")).join(" ");
/** @param {string} text */
export const utf8 = (text) => new TextEncoder().encode(text);

/** @param {string} char */
function nameOf(char) {
  const kind = /\p{Cc}/u.test(char) ? "control" : /\p{Co}/u.test(char) ? "private-use" : "invisible";
  return `${MARKS[char]?.[1] ?? `${kind} character`} (${codePoint(char)})`;
}

/**
 * Return the name of each distinct invisible character in `text`.
 * @param {string} text
 */
export const invisibleNames = (text) => [...new Set(text)].filter((char) => INVISIBLE.test(char)).map(nameOf);

/** @param {string} char */
function mark(char) {
  // A dimmed dot disturbs reading less than the open box that marks a space in the terminal.
  const label = char === " " ? "·" : (MARKS[char]?.[0] ?? codePoint(char));
  return el("span", { class: label.length > 1 ? "mark named" : "mark", title: nameOf(char) }, label);
}

/** @param {string} grapheme */
function visibleGrapheme(grapheme) {
  const chars = [...grapheme];
  const hidden = EMOJI_SEQUENCE.test(grapheme) ? [] : chars.filter((char) => INVISIBLE.test(char));
  if (hidden.length === chars.length) return hidden.map(mark);
  const before = hidden[0] === chars[0] ? mark(hidden.shift()) : null;
  // Only joiners and variation selectors stay in the text, which they shape. A bidi control would reorder it.
  const shown = chars.filter(
    (char, i) => !(i === 0 && before) && (!hidden.includes(char) || SHAPERS.test(char)),
  );
  return [before, (/\p{M}/u.test(shown[0]) ? "◌" : "") + shown.join(""), ...hidden.map(mark)];
}

/**
 * Return children for `el` that show `text` with a named mark for each invisible character.
 * @param {string} text
 */
export function visible(text) {
  if (!INVISIBLE.test(text) && !/^\p{M}/u.test(text)) return [text];
  /** @type {(string | HTMLElement)[]} */
  const children = [];
  for (const child of graphemes(text).flatMap(visibleGrapheme)) {
    if (typeof child === "string" && typeof children.at(-1) === "string")
      children.push(`${children.pop()}${child}`);
    else if (child) children.push(child);
  }
  return children;
}

/**
 * Return `text` in its own element, so that its direction cannot reorder the text around it.
 * @param {string} text @param {Attributes} [attributes]
 */
export const isolated = (text, attributes) => el("bdi", { class: "text", ...attributes }, visible(text));

/**
 * Return "rtl" or "ltr" by the first letter. Without a letter, return "number" for digits, or else null.
 * @param {string} text
 */
export function direction(text) {
  const letter = text.match(/\p{L}/u);
  if (letter) return RIGHT_TO_LEFT.test(letter[0]) ? "rtl" : "ltr";
  return /\p{N}/u.test(text) ? "number" : null;
}

/**
 * Return the nodes with each right-to-left run wrapped in a span. The DOM order stays that of the ids.
 * @param {{ node: Node, dir: string | null }[]} items
 */
export function inReadingOrder(items) {
  const nodes = [];
  for (let first = 0; first < items.length; first++) {
    if (items[first].dir !== "rtl") {
      nodes.push(items[first].node);
      continue;
    }
    let last = first;
    for (let i = first; i < items.length && items[i].dir !== "ltr"; i++) if (items[i].dir) last = i;
    const run = el("span", { dir: "rtl" });
    let digits = null;
    for (const { node, dir } of items.slice(first, last + 1)) {
      digits = dir === "number" ? (digits ?? run.appendChild(el("span", { dir: "ltr" }))) : null;
      (digits ?? run).append(node);
    }
    nodes.push(run);
    first = last;
  }
  return nodes;
}
