// The ladder: one column for each byte, and a row for each form that the text takes on its way to ids.
/** @import { Child, View } from "../browser/types" */
/** @import { Token } from "../elements/types" */
/** @import { CodePoint, LadderPayload } from "./types" */
import { el } from "../browser/dom.js";
import { link } from "../browser/hover.js";
import { bringIntoSight } from "../elements/scroll_into_view.js";
import { symbol } from "../elements/inline_token.js";
import { codePoint, hex, isolated, utf8 } from "../elements/text.js";

/**
 * Return a cell for each item, as wide as `sizeOf(item)` bytes.
 * @template Item
 * @param {number} row @param {Item[]} items @param {(item: Item) => number} sizeOf
 * @param {(item: Item) => Child[]} draw
 */
function cells(row, items, sizeOf, draw) {
  let at = 0;
  return items.map((item) => {
    const start = at;
    at += sizeOf(item);
    return cell(row, start, at, draw(item));
  });
}

/** @param {number} row @param {number} start @param {number} end @param {Child[]} item */
function cell(row, start, end, [kind, ...children]) {
  const style = `grid-area:${row}/${start + 2}/auto/${Math.max(end, start + 1) + 2}`;
  return link(el("div", { class: `rung ${kind}`, style }, children), start, end);
}

/**
 * Group the tokens that overlap in the source. Each group is one cell.
 * @param {Token[]} tokens
 */
function shared(tokens) {
  /** @type {{ start: number, end: number, members: { token: Token, colour: number }[] }[]} */
  const groups = [];
  tokens.forEach((token, colour) => {
    const last = groups.at(-1);
    if (!last || token.start >= Math.max(last.end, last.start + 1))
      groups.push({ start: token.start, end: token.end, members: [] });
    groups.at(-1).members.push({ token, colour });
    groups.at(-1).end = Math.max(groups.at(-1).end, token.end);
  });
  return groups;
}

/** @param {LadderPayload} data @param {View} view */
export function render(data, view) {
  bringIntoSight(view);
  /** @param {string} text */
  const size = (text) => utf8(text).length;
  /** @param {CodePoint} point */
  const ofPoint = (point) => size(point.char);
  const bytes = data.points.flatMap((point) => [...utf8(point.char)]);
  const letters = data.points.flatMap((point) => [...point.letters]);
  const groups = shared(data.tokens);
  /** @type {(draw: (member: { token: Token, colour: number }) => Child) => (row: number) => Child} */
  const each = (draw) => (row) =>
    groups.map(({ start, end, members }) => cell(row, start, end, ["bare", members.map(draw)]));
  const changed = data.points.some((point) => point.normalized !== point.char);
  /** @param {CodePoint} point */
  const normalized = (point) =>
    point.normalized === point.char
      ? ["same", isolated(point.char)]
      : ["changed", point.normalized ? isolated(point.normalized) : el("small", {}, "removed")];
  /** @type {[name: string, about: string, draw: (row: number) => Child][]} */
  const rows = [
    [
      "Graphemes",
      "what you see",
      (row) => cells(row, data.graphemes, size, (text) => ["grapheme", isolated(text)]),
    ],
    [
      "Code points",
      "with their names",
      (row) =>
        cells(row, data.points, ofPoint, (point) => [
          "point",
          el("code", {}, codePoint(point.char)),
          el("small", {}, point.name.toLowerCase()),
        ]),
    ],
    [
      "UTF-8 bytes",
      "",
      (row) =>
        cells(
          row,
          bytes,
          () => 1,
          (byte) => ["byte", hex([byte])],
        ),
    ],
    [
      "Byte-level letters",
      data.byteLevel ? "" : "not used by this tokenizer",
      (row) =>
        cells(
          row,
          letters,
          () => 1,
          (letter) => [data.byteLevel ? "byte-letter" : "byte-letter same", letter],
        ),
    ],
    changed && ["Normalized", "what the model splits", (row) => cells(row, data.points, ofPoint, normalized)],
    ["Tokens", "", each(({ token, colour }) => symbol(token, { colour }))],
    ["Ids", "", each(({ token }) => el("code", { class: "rung-id" }, String(token.id)))],
  ];
  const children = rows
    .filter(Boolean)
    .map(([name, about, draw], i) => [
      el("div", { class: "rung-name", style: `grid-row:${i + 1}` }, name, about && el("small", {}, about)),
      draw(i + 1),
    ]);
  const style = `grid-template-columns:max-content repeat(${bytes.length}, minmax(min-content, 84px))`;
  return [
    el(
      "div",
      { class: "ladder", style, role: "group", "aria-label": "Ladder", "data-scroll": "ladder", tabindex: 0 },
      children,
    ),
    [data.cut, ...data.notes].map((note) => note && el("p", { class: "note" }, note)),
  ];
}
