// The proof by swapping (A, B, and A with a part of B), and the settings in which two files differ.
/** @import { View } from "../browser/types" */
/** @import { DiffPayload, Proof, ProofSide, Setting } from "./types" */
import { formToggle, tokenStrip } from "../elements/token_chip.js";
import { el, number } from "../browser/dom.js";
import { isolated } from "../elements/text.js";

const HEAD = ["Stage", "What differs", "A", "B"];

/**
 * Return one row of a proof. A third row exists only if the swap gives B's ids.
 * @param {ProofSide} side @param {number} row @param {View} view @param {boolean} proven
 */
export function side({ name, tokens, before, after, note }, row, view, proven) {
  /** @param {number} amount */
  const more = (amount) => amount > 0 && el("span", { class: "muted more" }, `${number(amount)} more`);
  return el(
    "div",
    { class: "proof-side", "data-side": row ? "b" : "a" },
    el(
      "div",
      { class: "proof-side-name" },
      name,
      proven && el("span", { class: "proven" }, "✓ the same as B"),
    ),
    el(
      "div",
      { class: "side-tokens" },
      el(
        "div",
        { class: "strip-row" },
        more(before),
        tokenStrip(tokens, {
          stored: view.state.stored,
          words: false,
          lines: false,
          label: `Tokens of ${name}`,
        }),
        more(after),
      ),
      note && el("p", { class: "side-note", dir: "ltr" }, note),
    ),
  );
}

/** @param {Proof} proof @param {View} view */
function proof({ text, title, message, sides, proven }, view) {
  return el(
    "section",
    { class: "card proof" },
    el(
      "div",
      { class: "bar" },
      el("b", { class: "title", role: "status" }, title),
      text && el("span", { class: "given" }, el("span", { class: "muted" }, "on "), isolated(text)),
      el("span", { class: "end" }, formToggle(view)),
    ),
    el("p", { class: "message", dir: "ltr" }, message),
    sides.map((each, i) => side(each, i, view, proven && i === 2)),
  );
}

/** @param {Setting[]} rows */
function settings(rows) {
  if (!rows.length)
    return el(
      "p",
      { class: "note" },
      "The two files have the same settings, even where they are written differently.",
    );
  /** @param {string} text */
  const value = (text) =>
    el("td", { class: text === "absent" || text === "none" ? "value muted" : "value", dir: "ltr" }, text);
  /** @param {Setting} setting @param {number} i */
  const row = ([stage, subject, path, a, b], i) =>
    el(
      "tr",
      { class: stage === rows[i - 1]?.[0] ? "" : "opens" },
      el("th", { scope: "row" }, el("span", { class: stage === rows[i - 1]?.[0] ? "again" : "" }, stage)),
      el("td", { dir: "ltr" }, subject, el("code", { class: "muted" }, path)),
      value(a),
      value(b),
    );
  return el(
    "div",
    { class: "card" },
    el(
      "table",
      { class: "settings" },
      el(
        "thead",
        {},
        el(
          "tr",
          {},
          HEAD.map((name) => el("th", { scope: "col" }, name)),
        ),
      ),
      el("tbody", {}, rows.map(row)),
    ),
  );
}

/** @param {DiffPayload} data @param {View} view */
export function render(data, view) {
  return [
    data.proofs.map((each) => proof(each, view)),
    data.note && el("p", { class: "note" }, data.note),
    data.config && settings(data.config),
  ].flat();
}
