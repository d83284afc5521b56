// Two tokenizers side by side: their tokens in lines that are aligned on the text, then their pipelines.
/** @import { State, View } from "../browser/types" */
/** @import { Token } from "../elements/types" */
/** @import { Agreement, CompareLine, ComparePart, ComparePayload, CompareSide, CompareView } from "./types" */
import { facts, formToggle, hue, tokenStrip } from "../elements/token_chip.js";
import { button, choice, pager } from "../browser/controls.js";
import { count, el, number, targetOf } from "../browser/dom.js";
import { link } from "../browser/hover.js";
import { fillBlocks, lazyBlock, replace, revealOnScreen } from "../browser/redraw.js";
import { firstStage, pipelines, sideName, sign } from "./pipelines.js";
import { graphemes, isolated, visible } from "../elements/text.js";

// From the most alike to the least. The filter at position n shows the kinds from position n on.
const KINDS = {
  same: "same",
  same_pieces: "same pieces, other ids",
  different: "split differently",
};
const FILTERS = { all: "All", differences: "Differences only", cuts: "Other splits only" };
const BLOCK_LINES = 6;
/** @param {object} table @param {string} name */
const rank = (table, name) => Math.max(0, Object.keys(table).indexOf(name));

/** @param {ComparePayload} data @param {View} view */
const currentPart = (data, view) => data.parts.find((part) => part.page === view.state.page) ?? data.parts[0];

/** @param {CompareLine} line */
function verdict({ kind, cells }) {
  const [a, b] = cells.map((cell) => cell.tokens);
  if (kind !== "different") return KINDS[kind];
  if (!a.length || !b.length) return a.length ? "only in A" : "only in B";
  const sameCuts = a.length === b.length && a.every((token, i) => token.end === b[i].end);
  return sameCuts ? "other pieces" : KINDS[kind];
}

/** @param {CompareLine} line */
function source(line) {
  if (line.text === undefined) {
    const padding = line.cells.some((cell) => cell.tokens[0]?.kind === "padding");
    return el("span", { class: "muted compare-aside" }, padding ? "padding" : "template");
  }
  let at = line.start;
  /** @param {string} text */
  const character = (text) => el("span", {}, visible(text), text === " " && el("wbr"));
  const characters = graphemes(line.text).map((text) => {
    const start = at;
    at += [...text].length;
    return link(character(text), start, at);
  });
  // Leave out the space before a word. The tokens show which side keeps it.
  if (/^ \S/.test(line.text)) characters.shift();
  return [
    el("bdi", { class: "source" }, characters),
    line.more > 0 && el("span", { class: "muted compare-aside" }, ` and ${number(line.more)} more`),
  ];
}

/** @param {CompareLine} line @param {number} side @param {CompareView} view */
function cell(line, side, view) {
  const { tokens, more } = line.cells[side];
  /** @param {Token} token */
  const onClick = (token) => view.showDetail({ token, side }, true);
  const label = `Tokens of ${"AB"[side]}`;
  const strip = tokenStrip(tokens, { stored: view.state.stored, words: false, lines: false, label, onClick });
  strip.querySelectorAll(".token").forEach((chip, place) => {
    // Colour tokens by their position in the line, so that equal tokens look alike on both sides.
    if (!chip.token.kind) chip.setAttribute("style", hue(place));
    chip.dataset.focus += `-${side}`;
    chip.side = side;
  });
  // Remove a caption that only repeats the text of the line.
  const whole = strip.querySelector(".whole");
  if (whole?.textContent.replace(/^·/, "") === line.text?.replace(/^ /, "")) whole?.remove();
  const rest = more > 0 && el("span", { class: "muted compare-aside" }, `and ${count(more, "more token")}`);
  return el(
    "div",
    { role: "cell", "data-side": "ab"[side] },
    tokens.length ? strip : el("span", { class: "muted compare-aside" }, "no token"),
    rest,
  );
}

/** @param {CompareLine} line @param {CompareView} view */
function lineNode(line, view) {
  const attributes = {
    role: "row",
    class: `line ${line.kind}`,
    "data-kind": line.kind,
    "data-row": line.row,
  };
  return el(
    "div",
    attributes,
    el("div", { role: "rowheader" }, source(line)),
    cell(line, 0, view),
    cell(line, 1, view),
    el("div", { role: "cell", class: "compare-verdict" }, sign(line.kind), verdict(line)),
  );
}

/** @param {ComparePayload} data */
function heading(data) {
  /** @param {number} value @param {string} label @param {string} [tone] */
  const amount = (value, label, tone = "") =>
    el("span", { class: `amount ${tone}` }, el("b", {}, number(value)), ` ${label}`);
  /** @param {CompareSide} side */
  const figures = ({ tokens, unknown }) => [
    unknown > 0 && amount(unknown, "unknown", "bad"),
    amount(tokens, tokens === 1 ? "token" : "tokens"),
  ];
  const sides = data.sides.map((side, i) =>
    el("div", { role: "columnheader", class: "compare-side" }, sideName(side, i), figures(side)),
  );
  /** @param {string} title */
  const plain = (title) => el("div", { role: "columnheader", class: "muted" }, title);
  return el("div", { role: "row", class: "line head" }, plain("Text"), sides, plain("Verdict"));
}

/**
 * Return the buttons for the previous and next difference. They turn the page when they need to.
 * @param {ComparePayload} data @param {ComparePart} part @param {CompareView} view
 */
function navigator(data, part, view) {
  const least = Math.max(1, rank(FILTERS, view.state.show));
  const targets = part.lines.filter((line) => rank(KINDS, line.kind) >= least);
  /** @param {number[]} values */
  const sum = (values) => values.reduce((total, value) => total + value, 0);
  const total = sum(Object.values(data.counts).slice(least));
  const status = el("span", { class: "muted position", role: "status" });
  const chosen = () =>
    view.state.row === "first"
      ? targets[0]
      : view.state.row === "last"
        ? targets.at(-1)
        : targets.find((line) => line.row === view.state.row);
  /** @param {number | null} page */
  const reachable = (page) => page !== null && (view.live || page < data.parts.length);

  view.markCurrent = (scroll) => {
    const line = chosen();
    const earlier =
      sum(part.earlier.slice(least)) +
      sum(targets.slice(0, targets.indexOf(line)).map((target) => target.rows));
    const range = line && [...new Set([earlier + 1, earlier + line.rows])].map(number).join("–");
    status.textContent = line ? `${range} of ${number(total)}` : count(total, "difference");
    for (const node of view.root.querySelectorAll("[data-row]")) {
      const current = Number(node.dataset.row) === line?.row;
      node.setAttribute("aria-current", String(current));
      if (current && scroll) revealOnScreen(node);
    }
  };
  /** @param {number} by */
  const move = (by) => {
    const from = targets.indexOf(chosen());
    const target = from < 0 ? targets.at(by > 0 ? 0 : -1) : targets[from + by];
    const page = by > 0 ? part.next : part.previous;
    if (!target && reachable(page)) return turn(view, { page, row: by > 0 ? "first" : "last" });
    // If all the differences are on this page, the last one is followed by the first.
    const alone = part.next === null && part.previous === null;
    view.keep({ row: (target ?? (alone ? targets.at(by > 0 ? 0 : -1) : chosen()))?.row });
    view.markCurrent(true);
  };
  /** @param {string} text @param {string} name @param {number} by */
  const step = (text, name, by) =>
    button(text, () => move(by), { "aria-label": name, title: name, disabled: total === 0 });
  return el(
    "span",
    { class: "bar steps" },
    step("↑ Previous", "Previous difference", -1),
    step("↓ Next", "Next difference", 1),
    status,
  );
}

/** @param {View} view @param {State} changes */
function turn(view, changes) {
  view.send(changes);
  if (!view.live) view.redraw();
}

/** @param {ComparePayload} data @param {View} view */
function filter(data, view) {
  const { cuts, ...rest } = FILTERS;
  const options = data.counts.same_pieces > 0 || view.state.show === "cuts" ? { ...rest, cuts } : rest;
  return choice("Spans to show", options, view.state.show ?? "all", (show) => {
    view.send({ show, page: 0, row: null });
    view.redraw();
  });
}

/** @param {ComparePayload} data @param {View} view */
function summary(data, view) {
  const stage = firstStage(data);
  const toPipelines = () => view.root.querySelector(".pipelines").scrollIntoView({ block: "center" });
  const where = stage && [
    data.same ? "They differ only at the " : "They first differ at the ",
    el("button", { class: "jump", onclick: toPipelines }, stage),
    ".",
  ];
  const counts = /** @type {[Agreement, string][]} */ (Object.entries(KINDS)).map(([kind, label]) =>
    el(
      "span",
      { class: "tally", "data-tally": kind },
      sign(kind),
      el("b", {}, number(data.counts[kind])),
      label,
    ),
  );
  const lead = el(
    "b",
    { class: data.same ? "good" : null },
    data.same ? "The same ids. " : "Different ids. ",
  );
  return el(
    "div",
    { class: "bar compare-summary" },
    el("p", {}, lead, where),
    el("span", { class: "bar end" }, counts),
  );
}

/**
 * Return the bar with the details of the token under the pointer, or else of the clicked token.
 * @param {CompareView} view
 */
function detail(view) {
  const bar = el("div", { class: "about" });
  /** @type {{ token: Token, side: number } | null} */
  let picked = null;
  /** @type {Token | undefined} */
  let shown;
  view.showDetail = (pointed, pick = false) => {
    picked = pick ? pointed : picked;
    const { token, side } = pointed ?? picked ?? {};
    if (token && token === shown && !pick) return;
    shown = token;
    for (const chip of pick ? view.root.querySelectorAll(".token") : [])
      chip.classList.toggle("selected", chip.token === token);
    if (!token)
      return replace(
        bar,
        el("span", { class: "muted" }, "Point at a token or a character to see its match on both sides."),
      );
    const open = () => view.openCard(token, "ab"[side]);
    const hasCard = view.live && token === picked?.token && token.kind !== "missing";
    const said = el("span", { class: "muted" }, facts(token).join(" · "));
    replace(
      bar,
      isolated(token.stored.slice(0, 60).toWellFormed()),
      said,
      hasCard && button("Open in Vocabulary", open),
    );
  };
  view.showDetail();
  return bar;
}

/** @param {ComparePayload} data @param {ComparePart} part @param {CompareView} view */
function table(data, part, view) {
  const lines = part.lines.filter((line) => rank(KINDS, line.kind) >= rank(FILTERS, view.state.show));
  const nothing = Object.values(data.counts).some(Boolean)
    ? "No such differences here."
    : "No tokens on either side.";
  const body = el("div", { role: "rowgroup" });
  for (let first = 0; first < lines.length; first += BLOCK_LINES)
    body.append(lazyBlock(() => lines.slice(first, first + BLOCK_LINES).map((line) => lineNode(line, view))));
  for (const name of ["pointerover", "focusin"]) {
    body.addEventListener(name, (event) => {
      const chip = targetOf(event).closest(".token");
      view.showDetail(chip && { token: chip.token, side: chip.side });
    });
  }
  body.addEventListener("pointerleave", () => view.showDetail());
  const scroll = { class: "lines", "data-scroll": `lines-${data.show}-${part.page}` };
  const grid = el("div", { role: "table", "aria-label": "Tokens side by side" }, heading(data), body);
  return el(
    "div",
    { class: "card" },
    el("div", scroll, grid, !lines.length && el("p", { class: "muted nothing" }, nothing)),
    detail(view),
  );
}

/** @param {ComparePayload} data @param {CompareView} view */
export function render(data, view) {
  const part = currentPart(data, view);
  const pages = view.live ? data.pages : data.parts.length;
  const cutShort =
    pages < data.pages && `Only the first ${number(pages)} of ${number(data.pages)} parts are included here.`;
  view.afterDraw = () => {
    if (!view.isPreview) fillBlocks(view.root);
    // Tokens under one caption cannot wrap, so remove the caption if they do not fit.
    const wide = [...view.root.querySelectorAll(".unit:has(.whole)")].filter(
      (unit) => unit.scrollWidth > unit.clientWidth + 4,
    );
    for (const whole of wide.flatMap((unit) => [...unit.querySelectorAll(".whole")])) whole.remove();
    view.markCurrent(view.state.row === "first" || view.state.row === "last");
  };
  return el(
    "section",
    { class: "comparison" },
    summary(data, view),
    el(
      "div",
      { class: "bar tools" },
      navigator(data, part, view),
      el("span", { class: "bar end" }, filter(data, view), formToggle(view)),
    ),
    pager(part.page, pages, part.label, (page) => turn(view, { page, row: null })),
    table(data, part, view),
    [...data.notes, cutShort].map((note) => note && el("p", { class: "note" }, note)),
    pipelines(data),
  );
}
