// The proof by swapping (A, B, and A with a part of B), and the settings in which two files differ.
import { formToggle, tokenStrip } from "../elements/token_chip.js";
import { el, number } from "../core/core.js";
import { isolated } from "../elements/text.js";

const HEAD = ["Stage", "What differs", "A", "B"];

// The third row is there only where the swap gives B's ids.
function side({ name, tokens, before, after, note }, row, view, proven) {
  const more = (amount) => amount > 0 && el("span", { class: "muted more" }, `${number(amount)} more`);
  return el(
    "div",
    { class: "side", "data-side": row ? "b" : "a" },
    el("div", { class: "side-name" }, name, proven && el("span", { class: "proven" }, "✓ the same as B")),
    el(
      "div",
      { class: "side-tokens" },
      el("div", { class: "strip-row" }, more(before), tokenStrip(tokens, { stored: view.state.stored, words: false, lines: false, label: `Tokens of ${name}` }), more(after)),
      note && el("p", { class: "side-note", dir: "ltr" }, note),
    ),
  );
}

function proof({ text, title, message, sides, proven }, view) {
  return el(
    "section",
    { class: "card proof" },
    el("div", { class: "bar" }, el("b", { class: "title", role: "status" }, title), text && el("span", { class: "given" }, el("span", { class: "muted" }, "on "), isolated(text)), el("span", { class: "end" }, formToggle(view))),
    el("p", { class: "message", dir: "ltr" }, message),
    sides.map((each, i) => side(each, i, view, proven && i === 2)),
  );
}

function settings(rows) {
  if (!rows.length) return el("p", { class: "note" }, "The two files have the same settings, whatever their spelling.");
  const value = (text) => el("td", { class: text === "absent" || text === "none" ? "value muted" : "value", dir: "ltr" }, text);
  const row = ([stage, subject, path, a, b], i) =>
    el(
      "tr",
      { class: stage === rows[i - 1]?.[0] ? "" : "opens" },
      el("th", { scope: "row" }, el("span", { class: stage === rows[i - 1]?.[0] ? "again" : "" }, stage)),
      el("td", { dir: "ltr" }, subject, el("code", { class: "muted" }, path)),
      value(a),
      value(b),
    );
  return el("div", { class: "card" }, el("table", { class: "settings" }, el("thead", {}, el("tr", {}, HEAD.map((name) => el("th", { scope: "col" }, name)))), el("tbody", {}, rows.map(row))));
}

export function render(data, view) {
  return [data.proofs.map((each) => proof(each, view)), data.note && el("p", { class: "note" }, data.note), data.config && settings(data.config)].flat();
}
