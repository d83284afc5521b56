// Text as it is, made readable: marks for what cannot be seen, whole graphemes, and writing direction.
import { el } from "../core/core.js";
import MARKS from "../core/marks.json";

const INVISIBLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Co}\p{Z}\p{Default_Ignorable_Code_Point}\ufffd]/u;
const SHAPERS = /[\u200c\u200d\ufe00-\ufe0f]/u;
const EMOJI_SEQUENCE =
  /^[\p{Extended_Pictographic}#*0-9].*[\p{Extended_Pictographic}\ufe0f\u20e3\u{e007f}\p{EMod}]$/u;
const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\u{10800}-\u{10fff}\u{1e800}-\u{1efff}]/u;
const segmenter = new Intl.Segmenter();

export const isAscii = (text) => /^[\0-\x7f]*$/.test(text);

// What a reader takes for one character each. CR LF stays two, as a tokenizer sees it.
export function graphemes(text) {
  if (isAscii(text)) return [...text];
  return [...segmenter.segment(text)].flatMap(({ segment }) => (segment === "\r\n" ? ["\r", "\n"] : segment));
}

export const codePoint = (char) => `U+${char.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}`;
export const hex = (bytes) => [...bytes].map((b) => b.toString(16).toUpperCase().padStart(2, "0")).join(" ");
export const utf8 = (text) => new TextEncoder().encode(text);

function nameOf(char) {
  const kind = /\p{Cc}/u.test(char) ? "control" : /\p{Co}/u.test(char) ? "private-use" : "invisible";
  return `${MARKS[char]?.[1] ?? `${kind} character`} (${codePoint(char)})`;
}

// The names of the invisible characters in `text`, each once.
export const invisibleNames = (text) => [...new Set(text)].filter((char) => INVISIBLE.test(char)).map(nameOf);

function mark(char) {
  // Dimmed, a dot is easier to read through than the open box that plain text needs.
  const label = char === " " ? "·" : (MARKS[char]?.[0] ?? codePoint(char));
  return el("span", { class: label.length > 1 ? "mark named" : "mark", title: nameOf(char) }, label);
}

function visibleGrapheme(grapheme) {
  const chars = [...grapheme];
  const hidden = EMOJI_SEQUENCE.test(grapheme) ? [] : chars.filter((char) => INVISIBLE.test(char));
  if (hidden.length === chars.length) return hidden.map(mark);
  const before = hidden[0] === chars[0] ? mark(hidden.shift()) : null;
  // Joiners stay in the text, where they shape it. Nothing else does: a bidi control would reorder it.
  const shown = chars.filter(
    (char, i) => !(i === 0 && before) && (!hidden.includes(char) || SHAPERS.test(char)),
  );
  return [before, (/\p{M}/u.test(shown[0]) ? "◌" : "") + shown.join(""), ...hidden.map(mark)];
}

// Children for el() that show `text` with every invisible character as a named mark.
export function visible(text) {
  if (!INVISIBLE.test(text) && !/^\p{M}/u.test(text)) return [text];
  const children = [];
  for (const child of graphemes(text).flatMap(visibleGrapheme)) {
    if (typeof child === "string" && typeof children.at(-1) === "string")
      children.push(children.pop() + child);
    else if (child) children.push(child);
  }
  return children;
}

// `text` in an element of its own, so that its direction cannot disturb what is around it.
export const isolated = (text, attributes) => el("bdi", { class: "text", ...attributes }, visible(text));

// "rtl" or "ltr" by the first letter; "number" or null for text that follows its surroundings.
export function direction(text) {
  const letter = text.match(/\p{L}/u);
  if (letter) return RIGHT_TO_LEFT.test(letter[0]) ? "rtl" : "ltr";
  return /\p{N}/u.test(text) ? "number" : null;
}

// Lay out inline boxes, given as { node, dir }, the way their text is read: right-to-left stretches are
// wrapped so that they run from the right, while the order in the DOM stays that of the ids.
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
