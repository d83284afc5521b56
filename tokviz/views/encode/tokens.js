// The token view: figures, one part of the text as tokens, and the details of the token under the pointer.
/** @import { Selection, State, View } from "../browser/types" */
/** @import { Token } from "../elements/types" */
/** @import { OnSelect, TokensPart, TokensPayload, TokensView } from "./types" */
import { KINDS, facts, formToggle, isBlank, isGap, tokenStrip } from "../elements/token_chip.js";
import { copyButton } from "./copy_ids.js";
import { button, pager } from "../browser/controls.js";
import { el, number, targetOf } from "../browser/dom.js";
import { markSpan } from "../browser/hover.js";
import { replace, reveal } from "../browser/redraw.js";
import { isolated } from "../elements/text.js";

/**
 * Return the part of the text to show. The app sends one part at a time, and a file contains the first few.
 * @template {TokensPart} Part
 * @param {{ parts: Part[] }} data @param {View} view
 */
export const currentPart = (data, view) =>
  data.parts.find((part) => part.page === view.state.page) ?? data.parts[0];

/**
 * Return the selected token. There is none if an edit has put another token in its place.
 * @param {Token[]} tokens @param {Selection} [selection]
 */
function selectedToken(tokens, selection) {
  return (
    selection &&
    tokens.find((t) => t.index === selection.index && t.id === selection.id && t.start === selection.start)
  );
}

/**
 * Highlight the selection, and return the highlighted nodes.
 * @param {TokensView} view
 */
export function showSelection(view) {
  const { start, end, index, id } = (!view.isPreview && view.state.selection) || {};
  const marked = markSpan(view.root, start == null ? null : [start, Math.max(end, start + 1)], "selected");
  for (const chip of view.root.querySelectorAll(".tokens .strip .token")) {
    // The span cannot identify a token: the bytes of one character share a span, and special tokens have none.
    if (index != null) chip.classList.toggle("selected", chip.token.index === index && chip.token.id === id);
  }
  view.showDetail?.();
  return marked;
}

/**
 * Select a token or a span. With `extend`, the current selection grows to include it.
 * @param {TokensView} view @param {Selection} selection @param {State & { extend?: boolean }} [options]
 */
export function select(view, { start, end, index, id }, { extend = false, ...changes } = {}) {
  const old = view.state.selection;
  const grown = extend && old?.start != null && start != null;
  const selection = grown
    ? { start: Math.min(start, old.start), end: Math.max(end, old.end) }
    : { start, end, index, id };
  view.send({ selection, ...changes });
  showSelection(view);
}

/** @param {Token[]} tokens @param {boolean} whole @param {View} view */
function copyShown(tokens, whole, view) {
  const ids = () => tokens.flatMap((token) => (isGap(token) ? [] : Array(token.count ?? 1).fill(token.id)));
  if (whole) return copyButton("Copy ids", ids);
  const rest = view.live ? " The Pipeline page copies all of a text's ids under “Table and export”." : "";
  return copyButton("Copy these ids", ids, { title: `The ids of this part.${rest}` });
}

/** @param {Token[]} tokens */
function legend(tokens) {
  return Object.entries(KINDS).map(([kind, name]) => {
    const found = tokens.filter((token) => token.kind === kind);
    const [classes, text] = found.every(isBlank) ? ["blank", "·"] : ["", "ab"];
    const sample = el(
      "span",
      { class: `token ${kind} ${classes}`, "aria-hidden": "true" },
      el("span", { class: "label" }, text),
    );
    return found.length > 0 && el("span", { class: "key" }, sample, name);
  });
}

/** @param {Token[]} tokens @param {TokensView} view @param {string} hint */
function detailBar(tokens, view, hint) {
  const bar = el("div", { class: "detail" });
  /** @type {string | undefined} */
  let shown;
  /** @param {Token} [pointed] */
  const show = (pointed) => {
    const selected = selectedToken(tokens, view.state.selection);
    const token = pointed ?? selected;
    const key = `${token?.index} ${token?.start} ${token === selected}`;
    if (key === shown) return;
    shown = key;
    if (!token) return replace(bar, el("span", { class: "facts" }, hint), legend(tokens));
    const hasCard = view.live && token === selected && !isGap(token) && token.kind !== "missing";
    replace(
      bar,
      isolated((token.stored ?? token.text).slice(0, 60).toWellFormed()),
      el("span", { class: "facts" }, facts(token).join(" · ")),
      hasCard && button("Open in Vocabulary", () => view.openCard(token)),
    );
  };
  view.showDetail = show;
  show();
  return bar;
}

/** @param {TokensPayload} data @param {TokensPart} part @param {View} view */
function partPager(data, part, view) {
  const pages = view.live ? data.pages : data.parts.length;
  /** @param {number} page */
  const go = (page) => {
    view.send({ page });
    if (!view.live) view.redraw();
  };
  const cutShort =
    pages < data.pages && `Only the first ${number(pages)} of ${number(data.pages)} parts are included here.`;
  return [pager(part.page, pages, part.label, go), cutShort && el("p", { class: "note" }, cutShort)];
}

/**
 * Select the text between two tokens when the reader drags from one to the other.
 * @param {HTMLElement} strip @param {OnSelect} onSelect
 */
function selectByDragging(strip, onSelect) {
  /** @type {Token | null} */
  let first = null;
  /** @param {Event} event */
  const tokenAt = (event) => targetOf(event).closest(".token")?.token;
  strip.addEventListener("pointerdown", (event) => (first = tokenAt(event)));
  strip.addEventListener("pointerup", (event) => {
    const last = tokenAt(event);
    if (first?.start == null || last?.start == null || first === last) return;
    onSelect({ start: Math.min(first.start, last.start), end: Math.max(first.end, last.end) }, event);
  });
}

/**
 * After an edit, scroll to the first token that changed.
 * @param {TokensView} view @param {Token[]} tokens
 */
export function revealEdit(view, tokens) {
  const old = view.drawnTokens;
  view.drawnTokens = tokens;
  if (!old || old === tokens) return;
  const changed = tokens.findIndex((token, i) => token.id !== old[i]?.id);
  if (changed < 0) return;
  const strip = view.root.querySelector(".tokens .strip");
  const block = [...strip.querySelectorAll(".block")].find(({ last }) => tokens.indexOf(last) >= changed);
  block?.fill?.();
  reveal([...(block ?? strip).querySelectorAll(".token")].find((chip) => chip.token === tokens[changed]));
}

/**
 * Return the token view. If `onSelect` is given, a click calls it and does not select the token.
 * @param {TokensPayload} data @param {TokensView} view
 * @param {{ hint?: string, onSelect?: OnSelect, actions?: Record<string, () => void> }} [options]
 * `actions` says what a click on a figure does, by the figure's label.
 */
export function tokenPanel(
  data,
  view,
  { hint = "Point at a token for its details.", onSelect, actions } = {},
) {
  const part = currentPart(data, view);
  const onClick = onSelect ?? ((token, event) => select(view, token, { extend: event.shiftKey }));
  const strip = tokenStrip(part.tokens, {
    stored: view.state.stored,
    onClick,
    scroll: `tokens-${part.page}`,
  });
  // A few tokens are drawn large, so that they can be read on a projector.
  strip.classList.add(part.tokens.length <= 24 ? "few" : part.tokens.length <= 64 ? "some" : "many");
  if (!part.tokens.length) strip.append(el("p", { class: "empty muted" }, "No tokens."));
  if (part.more)
    strip.append(el("p", { class: "empty muted" }, `… and ${number(part.more)} more tokens in this part.`));
  selectByDragging(strip, onClick);
  strip.addEventListener("fill", () => view.state.selection && showSelection(view));
  for (const name of ["pointerover", "focusin"]) {
    strip.addEventListener(name, (event) => view.showDetail(targetOf(event).closest(".token")?.token));
  }
  for (const name of ["pointerleave", "focusout"]) strip.addEventListener(name, () => view.showDetail());
  const figures = data.figures.map(({ value, label, tone }) =>
    el(
      actions?.[label] ? "button" : "span",
      { class: `figure ${tone ?? ""}`, onclick: actions?.[label], "data-focus": label },
      ...(typeof value === "number"
        ? [el("b", {}, number(value)), ` ${label}`]
        : [`${label}: `, el("b", {}, value)]),
    ),
  );
  const copy = copyShown(part.tokens, data.pages === 1, view);
  const tools = el("span", { class: "bar end" }, formToggle(view), copy);
  return el(
    "section",
    { class: "tokens" },
    el("div", { class: "bar figures" }, figures, tools),
    el("div", { class: "card" }, strip, detailBar(part.tokens, view, hint)),
    partPager(data, part, view),
    data.notes.map((note) => el("p", { class: "note" }, note)),
  );
}

/** @param {TokensPayload} data @param {TokensView} view */
export function render(data, view) {
  view.afterDraw = () => showSelection(view);
  return tokenPanel(data, view);
}
