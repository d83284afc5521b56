// Two chats, or two rows of labels, side by side: first their texts, then their tokens.
/** @import { Child, View } from "../../browser/types" */
/** @import { ChatToken } from "../types" */
/** @import { AlignedPayload, Row, TextPiece } from "./types" */
import { chatStrip, findingList } from "../chat_tokens.js";
import { announceVisits, follow, light } from "../pointing.js";
import { readableText } from "../turns.js";
import { choice, pager } from "../../browser/controls.js";
import { count, el } from "../../browser/dom.js";
import { revealOnScreen } from "../../browser/redraw.js";

/** @param {TextPiece[]} pieces @param {number} side */
function textCell(pieces, side) {
  const nodes = pieces.map(({ text, differs }) =>
    differs && text ? el(side ? "ins" : "del", {}, readableText(text)) : readableText(text),
  );
  return el("p", { class: "turn-text" }, nodes);
}

/**
 * @template Item
 * @param {Row<Item>[]} rows @param {(items: Item[], side: number) => Child} cell
 */
function rowsOf(rows, cell) {
  return rows.map(({ cells, same, skipped }) => [
    skipped > 0 && el("p", { class: "aligned-gap muted" }, `… ${count(skipped, "equal line")}`),
    el(
      "div",
      { class: `aligned-row${same ? "" : " unequal"}` },
      el("span", { class: "aligned-sign" }, same ? "" : "≠"),
      cells.map((items, side) => el("div", { "data-side": side ? "b" : "a" }, cell(items, side))),
    ),
  ]);
}

/** @param {AlignedPayload} data @param {string} form @param {View} view */
function table(data, form, view) {
  /** @param {ChatToken[]} tokens @param {number} side */
  const tokenCell = (tokens, side) => {
    const { name, inferred } = data.sides[side];
    return (
      tokens.length > 0 && chatStrip(tokens, { label: `Tokens: ${name}`, findings: data.findings, inferred })
    );
  };
  const heads = data.sides.map(({ name, summary }) =>
    el("p", {}, el("b", {}, name), " ", el("span", { class: "muted" }, summary)),
  );
  const box = el(
    "div",
    { class: "aligned-rows", "data-scroll": `${form}-${data.page}`, tabindex: form === "text" ? 0 : null },
    form === "text" ? rowsOf(data.text, textCell) : rowsOf(data.tokens, tokenCell),
  );
  const head = el("div", { class: "aligned-row aligned-head" }, el("span"), heads);
  return el("div", { class: "card" }, head, announceVisits(view.live ? window : view.root, box));
}

/** Light the tokens of a finding, and return them. @param {View} view @param {number | undefined} index */
function lightFinding(view, index) {
  const matches = (/** @type {HTMLElement} */ chip) =>
    Boolean(/** @type {ChatToken} */ (chip.token).findings?.includes(index));
  return light(view.root.querySelectorAll(".token"), matches, true);
}

/** @param {AlignedPayload} data @param {View} view */
export function render(data, view) {
  const form = view.live || !data.hasText ? data.form : (view.state.show ?? data.form);
  /** @param {string} show */
  const choose = (show) => {
    view.send({ show, page: 0 });
    if (!view.live) view.redraw();
  };
  /** @param {number} index */
  const showFinding = (index) => {
    const [{ page }, [first]] = [data.findings[index], lightFinding(view, index)];
    if (first) revealOnScreen(first);
    else if (page !== null) view.send({ page });
  };
  const findings = findingList(data.findings, showFinding);
  if (findings) {
    // These findings count the user's tokens, so they must not reach the page's other views.
    const scope = new EventTarget();
    view.afterDraw = () => follow(scope, findings, (target) => lightFinding(view, target?.finding));
    announceVisits(scope, findings);
  }
  const label = `Part ${data.page + 1} of ${data.pages}`;
  const forms =
    data.hasText && choice("Form of the comparison", { text: "Text", tokens: "Tokens" }, form, choose);
  return el(
    "section",
    { class: "chat-aligned" },
    el(
      "div",
      { class: "bar" },
      el("b", { class: data.good ? "equal" : null, role: "status" }, data.verdict),
      el("span", { class: "end" }, forms),
    ),
    findings,
    table(data, form, view),
    view.live
      ? pager(data.page, data.pages, label, (page) => view.send({ page }))
      : data.pages > 1 &&
          el("p", { class: "note" }, `Only the first of ${data.pages} parts is included here.`),
  );
}
