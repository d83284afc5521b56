// One token: what it is made of, whether a text can produce it, and its relatives.
/** @import { Child, View } from "../browser/types" */
/** @import { OnToken, Token } from "../elements/types" */
/** @import { CardPayload } from "./types" */
import { formToggle, roleLabel } from "../elements/token_chip.js";
import { button } from "../browser/controls.js";
import { count, el, number } from "../browser/dom.js";
import { roving } from "../browser/keyboard.js";
import { mergeTree, standing } from "../explain/model/merge_tree.js";
import { loneChip } from "../elements/paged_table.js";
import { codePoint, isolated } from "../elements/text.js";

const VERDICTS = {
  reached: ["Reachable", "good"],
  unreachable: ["Unreachable", "bad"],
  "none found": ["No text found", ""],
};
const FOLDED = 6;

/** @param {Child} title @param {Child[]} body */
const section = (title, ...body) => el("section", {}, el("h3", {}, title), body);

/** @param {CardPayload} payload */
function heading({ token, weight, about }) {
  const weighed =
    token.weight != null &&
    (weight === "rank" ? `merge rank ${number(token.weight)}` : `score ${token.weight.toFixed(3)}`);
  const facts = [
    roleLabel(token),
    token.script !== "None" && token.script,
    count(token.size, "byte"),
    weighed,
  ].filter(Boolean);
  return el(
    "header",
    { class: token.length > 16 && "long" },
    loneChip(token),
    el(
      "div",
      {},
      el(
        "p",
        {},
        el("b", {}, `id ${token.id}`),
        ", stored as ",
        isolated(token.stored, { class: "text mono" }),
      ),
      el("p", { class: "muted" }, el("span", { title: about }, token.sort), ` · ${facts.join(" · ")}`),
    ),
  );
}

/** @param {CardPayload} data @param {View} view */
function characters(data, view) {
  /** @param {CardPayload["characters"][number]} item */
  const line = ({ char, hex, name }) =>
    el(
      "tr",
      {},
      el("td", { class: "char" }, char && isolated(char)),
      el("td", { class: "mono" }, char ? codePoint(char) : ""),
      el("td", { class: "mono" }, hex),
      el("td", { class: "muted" }, name),
    );
  const folds = data.characters.length > FOLDED + 1 && !view.state.unfolded;
  const shown = folds ? data.characters.slice(0, FOLDED) : data.characters;
  const unfold = () => {
    view.keep({ unfolded: true });
    view.redraw();
  };
  const rest = data.token.length - shown.length;
  return section(
    "Code points and bytes",
    el("table", { class: "characters" }, el("tbody", {}, shown.map(line))),
    folds
      ? button(`Show ${number(rest)} more`, unfold)
      : rest > 0 && el("p", { class: "muted" }, `… and ${number(rest)} more`),
  );
}

/** @param {CardPayload} payload @param {View} view */
function tree({ tree, token }, view) {
  if (!tree) return null;
  /** @type {((step: number) => void) | undefined} */
  const onPick = view.live ? (step) => view.emit("pick", tree.nodes[tree.leaves + step].id) : undefined;
  const roots = standing(tree);
  const stops =
    roots.length > 1 &&
    el(
      "p",
      { class: "muted" },
      `Merging its symbols stops at ${roots.length} tokens, short of id ${token.id}.`,
    );
  return section("Merge tree", mergeTree(tree, { stored: view.state.stored ?? false, onPick }), stops);
}

/** @param {string} title @param {Token[]} tokens @param {number} total @param {View} view */
function relatives(title, tokens, total, view) {
  /** @type {OnToken | undefined} */
  const onClick = view.live ? (token) => view.emit("pick", token.id) : undefined;
  /**
   * "the" and "##the" have the same readable form, so a prefix or suffix is always shown.
   * @param {Token} token
   */
  const hasAffix = (token) => token.stored !== token.text && token.stored.includes(token.text);
  const chips = tokens.map((token) =>
    loneChip(token, { onClick, stored: view.state.stored || hasAffix(token) }),
  );
  const more =
    total > tokens.length && el("span", { class: "muted" }, `… and ${number(total - tokens.length)} more`);
  const list = roving(
    el("div", { class: "relatives", role: "group", "aria-label": title }, chips, more),
    "button.token",
  );
  return section([title, " ", el("span", { class: "muted" }, total ? number(total) : "none")], list);
}

/** @param {CardPayload} data @param {View} view */
export function render(data, view) {
  const [verdict, tone] = VERDICTS[data.reach.verdict];
  return el(
    "article",
    { class: "token-card", "aria-label": `Token ${data.token.id}`, "data-card-id": data.token.id },
    heading(data),
    el("p", { class: `reach ${tone}` }, el("b", {}, `${verdict}. `), data.reach.reason),
    el(
      "div",
      { class: "bar" },
      view.live &&
        data.has_text &&
        button("Open in the stepper", () => view.emit("step", true), { class: "button primary" }),
      formToggle(view),
    ),
    tree(data, view),
    characters(data, view),
    relatives("Case and spacing variants", data.variants, data.variants.length, view),
    relatives(
      data.weight === "rank" ? "Tokens built from it" : "Longer tokens that hold it",
      data.built,
      data.built_count,
      view,
    ),
  );
}
