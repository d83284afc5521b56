// Token chips, alone or as a strip with ids and word brackets. tokviz/views/elements/token_chip.py makes the records.
import { bytesOf, clusters, readBytes } from "./clusters.js";
import { choice, count, el, lazyBlock, link, number, roving } from "../core/core.js";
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

export const hue = (index) => `--hue:${HUES[index % HUES.length]}`;
export const isGap = (token) => token.id === undefined && Boolean(token.kind);
export const isBlank = (token) => isGap(token) && /^[ \t\n]*$/.test(token.text);

function shortened(text) {
  const chars = text.length > LONG_LABEL ? [...text] : [];
  return chars.length > LONG_LABEL ? `${chars.slice(0, LONG_LABEL).join("")}…` : text;
}

// Whole characters as text, and the bytes of a split one in hex.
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

// What there is to say about a token, as short phrases.
export function facts(token) {
  const bytes = token.kind ? [] : bytesOf(token);
  return [
    token.id != null && `id ${token.id}`,
    KINDS[token.kind],
    token.count && count(token.count, "time"),
    bytes.length > 0 && `bytes ${hex(bytes.slice(0, 12))}${bytes.length > 12 ? " …" : ""}`,
    token.offsets && `offsets ${token.offsets.map(number).join("–")}`,
    token.word != null && !isGap(token) && `word ${number(token.word)}`,
    token.type > 0 && `type ${token.type}`,
    ...invisibleNames(token.source ?? token.text ?? "").slice(0, 4),
  ].filter(Boolean);
}

// One token with its id under it. Options: stored (show the stored form), colour (an index into the hues),
// ids (false hides the id), onClick(token, event), and echo for a second drawing of tokens that the view
// already lists, which then carries no data-token-id.
export function tokenChip(token, { stored = false, colour = 0, ids = true, onClick, echo = false } = {}) {
  const showStored = stored && !isGap(token);
  const label = showStored ? visible(shortened(token.stored)) : readable(token);
  const chip = el(
    onClick ? "button" : "span",
    {
      class: `token ${token.kind ?? "plain"}${isBlank(token) ? " blank" : ""}`,
      style: token.kind ? null : hue(colour),
      "data-token-id": echo ? null : token.id,
      "data-count": token.count,
      tabindex: onClick && isBlank(token) ? -1 : null,
      "data-focus": `${echo ? "echo" : "token"}-${token.index ?? `at-${token.start}`}`,
      onclick: onClick && ((event) => onClick(token, event)),
      // Built on demand: most chips are never pointed at.
      onpointerenter: () => (chip.title ||= [...facts(token), ...(chip.matches(".cards span:not(.missing)") ? ["click for its card"] : [])].join(" · ")),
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

const sameWord = (a, b) => a?.word != null && a.word === b?.word && a.sequence === b.sequence;
const columns = (first, size) => `grid-column:${first + 1}/span ${size}`;

// Neighbours that `belong(previous, next)` together, as arrays.
function grouped(items, belong) {
  const groups = [];
  items.forEach((item, i) =>
    i && belong(items[i - 1], item) ? groups.at(-1).push(item) : groups.push([item]),
  );
  return groups;
}

// A line breaks between units, never inside one. A unit is a word, or a cluster where words are long.
function units(tokens) {
  const words = grouped(clusters(tokens), (a, b) => sameWord(a.tokens.at(-1), b.tokens[0]));
  const isLong = (word) => word.reduce((size, cluster) => size + cluster.tokens.length, 0) > LONG_WORD;
  return words.flatMap((word) => (isLong(word) ? word.map((cluster) => [cluster]) : [word]));
}

// Above the chips: the text that a cluster spells, or that an unknown token stands for.
function caps(unit) {
  let column = 0;
  return unit.map(({ tokens, text, joinsLast, joinsNext }) => {
    const style = columns((column += tokens.length) - tokens.length, tokens.length);
    const whole = tokens.length > 1 ? text : tokens[0].source;
    if (!whole || whole === tokens[0].text) return null;
    const children = [joinsLast ? JOINER : null, visible(shortened(whole)), joinsNext ? JOINER : null];
    return link(el("span", { class: "whole", style }, children), tokens[0].start, tokens.at(-1).end);
  });
}

function brackets(tokens, wordOf, colourOf) {
  let column = 0;
  return grouped(tokens, sameWord).map((part) => {
    const style = `${columns((column += part.length) - part.length, part.length)};${hue(colourOf(part[0]))}`;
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

// The space that opens a long word goes the way of that word, and the point in 3.14 is part of the number.
function unitDirection(all, texts, i) {
  if (texts[i] === " " && sameWord(all[i][0].tokens[0], all[i + 1]?.[0].tokens[0]))
    return direction(texts[i + 1]);
  const inNumber = /^[.,:/]$/.test(texts[i]) && /\d$/.test(texts[i - 1]) && /^\d/.test(texts[i + 1]);
  return inNumber ? "number" : direction(texts[i]);
}

const endsLine = (texts, i) => /\n\s*$/.test(texts[i]) && !/^[\r\n]+$/.test(texts[i + 1] ?? "\n");

// The units' indices in blocks. Each starts a new line, so it ends with a line or a sentence where it can.
function paragraphs(texts) {
  const blocks = [[]];
  texts.forEach((text, i) => {
    const size = blocks.at(-1).push(i);
    const endsSentence = /[.!?。]\s*$/.test(text) && /^(\s|$)/.test(texts[i + 1] ?? "");
    const ends = (size > 20 && endsLine(texts, i)) || (size > 35 && endsSentence) || size > MANY_UNITS;
    if (ends && i + 1 < texts.length) blocks.push([]);
  });
  return blocks;
}

// Tokens in reading order, one tab stop. Takes tokenChip's options, and: words (false hides the brackets),
// wholes (false hides the text above split characters), lines (false ignores newlines), label (for screen
// readers), and scroll (a name, which makes it a box that scrolls).
export function tokenStrip(
  tokens,
  { words = true, wholes = true, lines = true, label = "Tokens", scroll, ...options } = {},
) {
  const allWords = grouped(tokens, sameWord);
  const wordOf = new Map(allWords.flatMap((word) => word.map((token) => [token, word])));
  const places = new Map(tokens.map((token, i) => [token, token.index ?? i]));
  // Where a text is all one word, one hue for the word would tell the tokens apart no more.
  const byWord = tokens.some((token) => token.word > 0);
  const colourOf = (token) => (byWord && token.word != null ? token.word : places.get(token));
  const bracketed = words && tokens.some((token) => token.word != null);
  const all = units(tokens);
  const texts = all.map((unit) => unit.map((cluster) => cluster.tokens[0].source ?? cluster.text).join(""));
  // Byte-level letters run left to right, whatever text they stand for.
  const spelling = (unit) =>
    unit.flatMap((cluster) => cluster.tokens.map((token) => token.stored ?? token.text)).join("");
  const shown = options.stored ? all.map(spelling) : texts;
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
  const draw = (indices) => inReadingOrder(indices.flatMap(drawUnit));
  const block = (indices) =>
    Object.assign(
      lazyBlock(() => draw(indices)),
      { last: all[indices.at(-1)].at(-1).tokens.at(-1) },
    );
  const children = scroll && all.length > MANY_UNITS ? paragraphs(texts).map(block) : draw([...all.keys()]);
  const attributes = { class: "strip", role: "group", "aria-label": label, "data-scroll": scroll };
  return roving(el("div", attributes, children), ".token:not(.blank)");
}

// The readable/stored switch. Pass `{ stored: view.state.stored }` to the chips.
export function formToggle(view) {
  const forms = { readable: "Readable", stored: "Stored" };
  return choice("Form of the tokens", forms, view.state.stored ? "stored" : "readable", (form) => {
    view.keep({ stored: form === "stored" });
    view.redraw();
  });
}
