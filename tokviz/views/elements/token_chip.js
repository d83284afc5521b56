// Token chips, alone or in a strip with ids and word brackets. token_chip.py builds their records.
/** @import { ChipOptions, Cluster, FormView, StripOptions, Token } from "./types" */
import { bytesOf, clusters, grouped, readBytes } from "./clusters.js";
import { choice } from "../browser/controls.js";
import { count, el, number } from "../browser/dom.js";
import { link } from "../browser/hover.js";
import { roving } from "../browser/keyboard.js";
import { lazyBlock } from "../browser/redraw.js";
import { direction, hex, inReadingOrder, invisibleNames, visible } from "./text.js";

const HUES = [255, 55, 155, 330, 205, 95, 295];
const LONG_WORD = 10;
const MANY_UNITS = 90;
const LONG_LABEL = 80;
const JOINER = "\u200d";

export const KINDS = {
  special: "special token",
  added: "added token",
  unknown: "unknown token",
  padding: "padding",
  missing: "not in the vocabulary",
  dropped: "text with no token",
  cut: "cut off by truncation",
};

/** @param {number} index */
export const hue = (index) => `--hue:${HUES[index % HUES.length]}`;
/**
 * Return whether a record is source text that has no token.
 * @param {Token} token
 */
export const isGap = (token) => token.id === undefined && Boolean(token.kind);
/** @param {Token} token */
export const isBlank = (token) => isGap(token) && /^[ \t\n]*$/.test(token.text);

/** @param {string} text */
function shortened(text) {
  const chars = text.length > LONG_LABEL ? [...text] : [];
  return chars.length > LONG_LABEL ? `${chars.slice(0, LONG_LABEL).join("")}…` : text;
}

/**
 * Return a token's label: whole characters as text, and the bytes of a split character in hex.
 * @param {Token} token
 */
export function readable(token) {
  if (!token.bytes) return visible(shortened(token.text));
  const runs = [];
  for (const part of readBytes(token.bytes)) {
    if (runs.length && "byte" in runs.at(-1)[0] === "byte" in part) runs.at(-1).push(part);
    else runs.push([part]);
  }
  return runs.map((run) =>
    "byte" in run[0]
      ? el("span", { class: "hex", dir: "ltr" }, hex(run.map((part) => part.byte)))
      : visible(run.map((part) => part.text).join("")),
  );
}

/**
 * Return a token's roles, such as "roles: EOS, PAD", or "" if it has none.
 * @param {Token} token
 */
export function roleLabel({ roles }) {
  return roles ? `role${roles.length > 1 ? "s" : ""}: ${roles.join(", ").toUpperCase()}` : "";
}

/**
 * Return the details of a token as short phrases.
 * @param {Token} token
 */
export function facts(token) {
  const bytes = token.kind ? [] : bytesOf(token);
  return [
    token.id != null && `id ${token.id}`,
    KINDS[token.kind],
    roleLabel(token),
    token.count && count(token.count, "time"),
    bytes.length > 0 && `bytes ${hex(bytes.slice(0, 12))}${bytes.length > 12 ? " …" : ""}`,
    token.offsets && `offsets ${token.offsets.map(number).join("–")}`,
    token.word != null && !isGap(token) && `word ${number(token.word)}`,
    token.type > 0 && `type ${token.type}`,
    ...invisibleNames(token.source ?? token.text ?? "").slice(0, 4),
  ].filter(Boolean);
}

/**
 * Return one token with its id under it.
 * @param {Token} token @param {ChipOptions} [options]
 */
export function tokenChip(token, { stored = false, colour = 0, ids = true, onClick, echo = false } = {}) {
  const showStored = stored && !isGap(token);
  const label = showStored ? visible(shortened(token.stored)) : readable(token);
  /** @type {HTMLElement} */
  const chip = el(
    onClick ? "button" : "span",
    {
      class: `token ${token.kind ?? "plain"}${isBlank(token) ? " blank" : ""}`,
      style: token.kind ? null : hue(colour),
      "data-token-id": echo ? null : token.id,
      "data-count": token.count,
      tabindex: onClick && isBlank(token) ? -1 : null,
      "data-focus": `${echo ? "echo" : "token"}-${token.index ?? `at-${token.start}`}`,
      onclick: onClick && ((/** @type {MouseEvent} */ event) => onClick(token, event)),
      // The title is built on demand, because the pointer never visits most chips.
      onpointerenter: () =>
        (chip.title ||= [
          ...facts(token),
          ...(chip.matches(".cards span:not(.missing)") ? ["click for its card"] : []),
        ].join(" · ")),
    },
    el(
      "span",
      { class: "label", dir: showStored || token.kind ? "auto" : null },
      label,
      token.count && ` × ${number(token.count)}`,
    ),
    ids && el("span", { class: "id" }, token.id ?? (token.kind === "cut" ? "cut off" : "")),
  );
  chip.token = token;
  return link(chip, token.start, token.end);
}

/** @param {Token} [a] @param {Token} [b] */
const sameWord = (a, b) => a?.word != null && a.word === b?.word && a.sequence === b.sequence;
/** @param {number} first @param {number} size */
const columns = (first, size) => `grid-column:${first + 1}/span ${size}`;

/**
 * Split tokens into units, inside which a line never breaks. A unit is a word, or a cluster of a long word.
 * @param {Token[]} tokens
 */
function units(tokens) {
  const words = grouped(clusters(tokens), (a, b) => sameWord(a.tokens.at(-1), b.tokens[0]));
  /** @param {Cluster[]} word */
  const isLong = (word) => word.reduce((size, cluster) => size + cluster.tokens.length, 0) > LONG_WORD;
  return words.flatMap((word) => (isLong(word) ? word.map((cluster) => [cluster]) : [word]));
}

/**
 * Return the captions above a unit's chips: the text of a cluster, or the source of an unknown token.
 * @param {Cluster[]} unit
 */
function caps(unit) {
  let column = 0;
  return unit.map(({ tokens, text, joinsLast, joinsNext }) => {
    const style = columns(column, tokens.length);
    column += tokens.length;
    const whole = tokens.length > 1 ? text : tokens[0].source;
    if (!whole || whole === tokens[0].text) return null;
    const children = [joinsLast ? JOINER : null, visible(shortened(whole)), joinsNext ? JOINER : null];
    return link(el("span", { class: "whole", style }, children), tokens[0].start, tokens.at(-1).end);
  });
}

/**
 * Return the word brackets under a unit's chips.
 * @param {Token[]} tokens @param {Map<Token, Token[]>} wordOf @param {(token: Token) => number} colourOf
 */
function brackets(tokens, wordOf, colourOf) {
  let column = 0;
  return grouped(tokens, sameWord).map((part) => {
    const style = `${columns(column, part.length)};${hue(colourOf(part[0]))}`;
    column += part.length;
    const word = wordOf.get(part[0]);
    if (part[0].word == null) return el("span", { class: "word none", style });
    const [opens, closes] = [word[0] === part[0], word.at(-1) === part.at(-1)];
    const attributes = { class: `word${opens ? " opens" : ""}${closes ? " closes" : ""}`, style };
    const label = opens && el("span", { title: `word_id ${part[0].word}` }, `w${part[0].word}`);
    return link(
      el("span", { ...attributes, "data-word-id": opens && part[0].word }, label),
      word[0].start,
      word.at(-1).end,
    );
  });
}

/**
 * Return the direction of unit `i`. A leading space follows its word, and the point in 3.14 its number.
 * @param {Cluster[][]} all @param {string[]} texts @param {number} i
 */
function unitDirection(all, texts, i) {
  if (texts[i] === " " && sameWord(all[i][0].tokens[0], all[i + 1]?.[0].tokens[0]))
    return direction(texts[i + 1]);
  const inNumber = /^[.,:/]$/.test(texts[i]) && /\d$/.test(texts[i - 1]) && /^\d/.test(texts[i + 1]);
  return inNumber ? "number" : direction(texts[i]);
}

/** @param {string[]} texts @param {number} i */
const endsLine = (texts, i) => /\n\s*$/.test(texts[i]) && !/^[\r\n]+$/.test(texts[i + 1] ?? "\n");

/**
 * Group the unit indices into blocks. A block starts a new line, so it ends with a line or sentence if it
 * can.
 * @param {string[]} texts
 */
function paragraphs(texts) {
  /** @type {number[][]} */
  const blocks = [[]];
  texts.forEach((text, i) => {
    const size = blocks.at(-1).push(i);
    const endsSentence = /[.!?。]\s*$/.test(text) && /^(\s|$)/.test(texts[i + 1] ?? "");
    const ends = (size > 20 && endsLine(texts, i)) || (size > 35 && endsSentence) || size > MANY_UNITS;
    if (ends && i + 1 < texts.length) blocks.push([]);
  });
  return blocks;
}

/**
 * Return the tokens in reading order, as one tab stop.
 * @param {Token[]} tokens @param {StripOptions} [options]
 */
export function tokenStrip(
  tokens,
  { words = true, wholes = true, lines = true, label = "Tokens", scroll, ...options } = {},
) {
  const allWords = grouped(tokens, sameWord);
  const wordOf = new Map(allWords.flatMap((word) => word.map((token) => [token, word])));
  const places = new Map(tokens.map((token, i) => [token, token.index ?? i]));
  // If the whole text is one word, colour each token differently.
  const byWord = tokens.some((token) => token.word > 0);
  /** @param {Token} token */
  const colourOf = (token) => (byWord && token.word != null ? token.word : places.get(token));
  const bracketed = words && tokens.some((token) => token.word != null);
  const all = units(tokens);
  const texts = all.map((unit) => unit.map((cluster) => cluster.tokens[0].source ?? cluster.text).join(""));
  // Byte-level characters run from left to right, whatever text they represent.
  /** @param {Cluster[]} unit */
  const spelling = (unit) =>
    unit.flatMap((cluster) => cluster.tokens.map((token) => token.stored ?? token.text)).join("");
  const shown = options.stored ? all.map(spelling) : texts;
  /** @param {number} i */
  const drawUnit = (i) => {
    const members = all[i].flatMap((cluster) => cluster.tokens);
    const dir = unitDirection(all, shown, i);
    const chips = members.map((token) => tokenChip(token, { ...options, colour: colourOf(token) }));
    const below = bracketed && brackets(members, wordOf, byWord ? colourOf : () => 0);
    const node = el(
      "span",
      { class: "unit", dir: dir && (dir === "rtl" ? dir : "ltr") },
      wholes && caps(all[i]),
      chips,
      below,
    );
    return lines && endsLine(texts, i)
      ? [
          { node, dir },
          { node: el("br"), dir: "ltr" },
        ]
      : { node, dir };
  };
  /** @param {number[]} indices */
  const draw = (indices) => inReadingOrder(indices.flatMap(drawUnit));
  /** @param {number[]} indices */
  const block = (indices) =>
    Object.assign(
      lazyBlock(() => draw(indices)),
      { last: all[indices.at(-1)].at(-1).tokens.at(-1) },
    );
  const children = scroll && all.length > MANY_UNITS ? paragraphs(texts).map(block) : draw([...all.keys()]);
  const attributes = { class: "strip", role: "group", "aria-label": label, "data-scroll": scroll };
  return roving(el("div", attributes, children), ".token:not(.blank)");
}

/**
 * Return the readable/stored switch. Pass `{ stored: view.state.stored }` to the chips.
 * @param {FormView} view
 */
export function formToggle(view) {
  const forms = { readable: "Readable", stored: "Stored" };
  return choice("Form of the tokens", forms, view.state.stored ? "stored" : "readable", (form) => {
    view.keep({ stored: form === "stored" });
    view.redraw();
  });
}
