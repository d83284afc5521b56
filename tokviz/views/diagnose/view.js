// A diagnosis: the verdict, both lists of ids aligned, the best explanation, and its ties.
/** @import { Child, View } from "../browser/types" */
/** @import { AlignedColumn, AlignedToken, Change, DiagnosePart, DiagnosePayload, DiagnoseView, FirstDifference, Hypothesis, TextChange } from "./types" */
import { formToggle, tokenChip } from "../elements/token_chip.js";
import { button, pager } from "../browser/controls.js";
import { count, el, number } from "../browser/dom.js";
import { link } from "../browser/hover.js";
import { roving } from "../browser/keyboard.js";
import { reveal } from "../browser/redraw.js";
import { visible } from "../elements/text.js";

const WIDEST_CELL = 5;
const [SAME_HUE, OTHER_HUE] = [0, 1];

/** @param {DiagnosePayload} data */
function verdict(data) {
  const [tone, sign] =
    data.matches && !data.failed
      ? ["good", "✓"]
      : data.explanations[0]?.proven || data.failed
        ? ["found", "!"]
        : ["open", "?"];
  return el(
    "p",
    { class: `diagnose-verdict ${tone}`, role: "status" },
    el("span", { class: "sign", "aria-hidden": "true" }, sign),
    data.summary,
  );
}

/** @param {FirstDifference} difference */
function place({ label, before, at, after, span }) {
  const mark = link(el("mark", { class: at ? null : "between" }, visible(at)), ...span);
  return el(
    "p",
    { class: "place" },
    el("span", { class: "muted" }, `${label}: `),
    el("bdi", { class: "excerpt" }, visible(before), mark, visible(after)),
  );
}

/**
 * Group the columns into cells. Differing neighbours share a cell, and so do the bytes of one character.
 * @param {AlignedColumn[]} columns
 */
function cells(columns) {
  const groups = [];
  for (const column of columns) {
    const last = groups.at(-1);
    const splitsChar = column.ours?.chars && column.ours.start < last?.at(-1).ours?.end;
    const joins = last?.[0].same === column.same && last.length < WIDEST_CELL * (splitsChar ? 2 : 1);
    if (joins && (splitsChar || !column.same)) last.push(column);
    else groups.push([column]);
  }
  return groups;
}

/**
 * Return the characters that a cell's byte tokens represent, each once.
 * @param {AlignedToken[]} tokens
 */
function splitChars(tokens) {
  const chars = new Map(
    tokens.flatMap((token) => [...(token.chars ?? "")].map((c, i) => [token.start + i, c])),
  );
  return [...chars.values()].join("");
}

/** @param {AlignedColumn[]} columns @param {View} view */
function cell(columns, view) {
  const { same } = columns[0];
  const spans = columns.map((column) => column.ours).filter((token) => token?.start != null);
  /** @param {"ours" | "theirs"} side */
  const row = (side) => {
    const tokens = columns.map((column) => column[side]).filter(Boolean);
    const options = { stored: view.state.stored, colour: same ? SAME_HUE : OTHER_HUE };
    const chips = tokens.map((token) => {
      const chip = tokenChip(token, options);
      chip.dataset.focus = `${side}-${token.index}`;
      return side === "ours" ? chip : link(chip, spans[0]?.start, spans.at(-1)?.end);
    });
    return el(
      "span",
      { class: `diagnose-side ${side}` },
      chips.length ? chips : el("span", { class: "gap" }, "nothing"),
    );
  };
  const chars = splitChars(spans);
  const above = chars && el("bdi", { class: "chars" }, visible(chars));
  return el(
    "span",
    { class: `cell ${same ? "same" : "differs"}` },
    above || null,
    row("ours"),
    row("theirs"),
  );
}

/** @param {DiagnosePayload} data @param {DiagnosePart} part @param {View} view */
function aligned(data, part, view) {
  const names = el(
    "span",
    { class: "cell names" },
    ["here", data.theirs].map((name) => el("span", { class: "diagnose-side" }, name)),
  );
  const attributes = { class: "aligned", role: "group", "aria-label": "Both lists of ids", dir: "ltr" };
  const box = el(
    "div",
    { ...attributes, "data-scroll": `aligned-${part.page}` },
    names,
    cells(part.columns).map((columns) => cell(columns, view)),
  );
  return roving(box, ".token");
}

/** @param {DiagnosePayload} data @param {DiagnosePart} part @param {View} view */
function paging(data, part, view) {
  /** @param {number} page */
  const go = (page) => {
    view.send({ page });
    if (!view.live) view.redraw();
  };
  if (view.live) {
    const next = part.next != null && button("Next difference", () => go(part.next));
    return (
      data.pages > 1 && el("div", { class: "bar paging" }, pager(part.page, data.pages, part.label, go), next)
    );
  }
  const first = data.parts[0].page;
  const note =
    data.parts.length < data.pages && "Only the parts from the first difference on are included here.";
  return [
    pager(part.page - first, data.parts.length, part.label, (page) => go(first + page)),
    note && el("p", { class: "note" }, note),
  ];
}

/** @param {Change} change @param {DiagnosePayload} data */
function change({ cause, differs, field, here, there }, data) {
  /** @param {string} name @param {Child} value */
  const row = (name, value) => [el("dt", {}, name), el("dd", {}, value)];
  return el(
    "div",
    { class: "change", "data-cause": cause },
    el("p", { class: "differs" }, differs),
    el(
      "dl",
      {},
      field ? row("Involves", el("code", {}, field)) : null,
      row("To change here", here),
      row(data.theirs === "given" ? "To change there" : `To change in ${data.theirs}`, there),
    ),
  );
}

/** @param {Hypothesis} explanation */
function nameOf(explanation) {
  return explanation.changes.map((each) => each.cause).join(" + ");
}

/** @param {string} label @param {number} index @param {DiagnosePayload} data @param {View} view */
function replayButton(label, index, data, view) {
  const isOpen = data.opened === index;
  const attributes = {
    class: "button end",
    "data-focus": `replay-${index}`,
    "aria-expanded": String(isOpen),
  };
  return (
    view.live &&
    data.explanations[index].replays &&
    button(isOpen ? "Close the stepper" : label, () => view.emit("replay", index), attributes)
  );
}

/** @param {number} index @param {DiagnosePayload} data @param {View} view */
function card(index, data, view) {
  const explanation = data.explanations[index];
  return el(
    "section",
    { class: `card hypothesis${index ? "" : " best"}`, "aria-label": nameOf(explanation) },
    el(
      "div",
      { class: "bar" },
      el("b", { class: "mono" }, nameOf(explanation)),
      !explanation.proven && el("span", { class: "tag" }, "not proven"),
      explanation.evidence ? el("span", { class: "muted" }, explanation.evidence) : null,
      replayButton("Open the replay in the stepper", index, data, view),
    ),
    explanation.changes.map((each) => change(each, data)),
  );
}

/** @param {DiagnosePayload} data @param {View} view */
function ties(data, view) {
  const { text, literal, ids } = data.separation;
  const rows = data.explanations.map((each, index) =>
    el(
      "tr",
      {},
      el("th", { scope: "row", class: "mono" }, nameOf(each)),
      el("td", {}, index ? each.changes.map((one) => one.differs).join(" ") : "See above."),
      text != null && el("td", { class: "mono predicted" }, ids[index].join(" ")),
      el("td", {}, index > 0 && replayButton("Replay", index, data, view)),
    ),
  );
  const copy = button("Copy the text", () => navigator.clipboard?.writeText(text));
  const heads = ["Cause", "What happened", ...(text == null ? [] : ["Its ids for that text"])];
  return el(
    "section",
    { class: "card hypothesis ties", "aria-label": "Tied causes" },
    text == null
      ? el("p", {}, literal)
      : el(
          "div",
          { class: "bar" },
          "To tell the tied causes apart, encode this text on the other side:",
          el("code", { class: "separating-text", dir: "ltr" }, literal),
          navigator.clipboard ? copy : null,
        ),
    el(
      "table",
      {},
      el(
        "tr",
        {},
        heads.map((head) => el("th", { scope: "col" }, head)),
        el("td", {}),
      ),
      rows,
    ),
  );
}

/** @param {TextChange[]} changes */
function textDiff(changes) {
  const lines = changes.map(({ before, ours, theirs, after }) =>
    el(
      "p",
      { class: "mono" },
      el("bdi", {}, visible(before)),
      ours ? el("del", {}, el("bdi", {}, visible(ours))) : null,
      theirs ? el("ins", {}, el("bdi", {}, visible(theirs))) : null,
      el("bdi", {}, visible(after)),
    ),
  );
  const key = el("p", { class: "muted" }, el("del", {}, "only here"), " ", el("ins", {}, "only there"));
  return el("section", { class: "card text-diff", "aria-label": "How the texts differ" }, key, lines);
}

/** @param {string[]} sentences */
function clues(sentences) {
  return el(
    "section",
    { class: "card hypothesis clues", "aria-label": "What is known" },
    el("b", {}, "What is known"),
    el(
      "ul",
      {},
      sentences.map((sentence) => el("li", {}, sentence)),
    ),
  );
}

/** @param {DiagnosePayload} data @param {DiagnoseView} view */
export function render(data, view) {
  const part = data.parts.find((each) => each.page === view.state.page) ?? data.parts[0];
  const [ours, theirs] = data.sizes;
  const sizes = data.matches
    ? ""
    : `${count(ours, "id")} here, ${number(theirs)} there · ${count(data.differences, "difference")}`;
  view.afterDraw = () => {
    const first = view.root.querySelector(".cell.differs");
    if (first && view.revealed !== part) reveal(first);
    view.revealed = part;
  };
  // While a replay is open, the stepper replaces the ids and the other cards.
  if (data.opened != null) return [card(data.opened, data, view)];
  return [
    el(
      "div",
      { class: "bar" },
      verdict(data),
      el("span", { class: "bar end" }, el("span", { class: "muted sizes" }, sizes), formToggle(view)),
    ),
    data.textChanges.length > 0 && textDiff(data.textChanges),
    el("div", { class: "card ids" }, data.place && place(data.place), aligned(data, part, view)),
    paging(data, part, view),
    data.notes.map((note) => el("p", { class: "note" }, note)),
    data.explanations.length > 0 && card(0, data, view),
    data.explanations.length > 1 && ties(data, view),
    data.clues.length > 0 && clues(data.clues),
  ];
}
