// The BPE player: the current symbols, the rank of each pair, the winning pair, and the merge tree.
/** @import { SymbolOptions } from "../../elements/types" */
/** @import { MergeNode, Merging, PictureOptions } from "./types" */
import { count, el } from "../../browser/dom.js";
import { replace } from "../../browser/redraw.js";
import { mergeTree, owners, standing } from "./merge_tree.js";
import { player } from "../../elements/player.js";
import { symbol } from "../../elements/inline_token.js";

const NAMED_RIVALS = 6;

/** @param {Merging} tree @param {number[]} row */
function candidates(tree, row) {
  const pairs = row
    .slice(1)
    .map((right, i) => ({ left: row[i], right, rank: tree.ranks[`${row[i]} ${right}`] }));
  return pairs.filter(({ rank }) => rank != null).sort((a, b) => a.rank - b.rank);
}

/**
 * Return the current symbols. Each takes two columns, so a bracket can join the middles of two symbols.
 * @param {Merging} tree @param {number[]} row @param {number[] | undefined} winner
 * @param {(node: number, options?: SymbolOptions) => HTMLElement} draw @param {number | null} fresh
 */
function symbolRow(tree, row, winner, draw, fresh) {
  const cells = row.map((node, i) =>
    draw(node, {
      style: `grid-column:${2 * i + 1}/span 2`,
      class: winner?.includes(node) ? "winner" : node === fresh ? "fresh" : "",
    }),
  );
  const brackets = row.slice(1).map((right, i) => {
    const rank = tree.ranks[`${row[i]} ${right}`];
    const attributes = {
      class: `pair${row[i] === winner?.[0] ? " winner" : ""}`,
      style: `grid-column:${2 * i + 2}/span 2`,
    };
    return rank != null && el("span", attributes, String(rank));
  });
  return el("div", { class: "symbol-row" }, cells, brackets);
}

/**
 * @param {Merging} tree @param {number[]} row @param {MergeNode | undefined} next
 * @param {(node: number) => HTMLElement} draw
 */
function verdict(tree, row, next, draw) {
  if (!next) {
    const reason =
      row.length > 1
        ? "No two neighbours can merge, so these are the tokens."
        : "One symbol is left: it is the token.";
    return [el("p", { class: "winning" }, el("b", {}, "Done. "), reason)];
  }
  /** @param {number} left @param {number} right */
  const pair = (left, right) => [draw(left), " + ", draw(right)];
  const rivals = candidates(tree, row).filter(({ left }) => left !== next.children[0]);
  const tied = rivals[0]?.rank === next.rank;
  const why = !rivals.length
    ? "the only pair that can merge"
    : tied
      ? "the lowest, and the leftmost of its equals"
      : "the lowest";
  const beaten = rivals
    .slice(0, NAMED_RIVALS)
    .map(({ left, right, rank }) =>
      el("span", { class: "rival" }, pair(left, right), el("span", { class: "muted" }, ` ${rank}`)),
    );
  const more =
    rivals.length > NAMED_RIVALS &&
    el("span", { class: "muted" }, `and ${rivals.length - NAMED_RIVALS} more`);
  return [
    el(
      "p",
      { class: "winning" },
      pair(...next.children),
      " has ",
      el("b", {}, `rank ${next.rank}`),
      `, ${why}.`,
    ),
    rivals.length > 0 &&
      el("p", { class: "rivals" }, el("span", { class: "muted" }, "It beats"), beaten, more),
  ];
}

/**
 * Return the player. `memory.step` keeps its step when the view is drawn again.
 * @param {Merging} tree @param {PictureOptions} options
 */
export function merging(tree, { stored, firstColour, memory }) {
  const last = tree.nodes.length - tree.leaves;
  const owner = owners(tree);
  /** @param {number} node @param {SymbolOptions} [options] */
  const draw = (node, options) =>
    symbol(tree.nodes[node], { stored, colour: firstColour + owner[node], ...options });
  const [stage, words] = [
    el("div", { class: "merging-stage", "data-scroll": "symbols" }),
    el("div", { class: "merging-verdict" }),
  ];
  const picture = mergeTree(tree, { stored, firstColour, onPick: (step) => controls.go(step) });

  /** @param {number} step */
  function onStep(step) {
    const [row, next] = [standing(tree, step), tree.nodes[tree.leaves + step]];
    replace(
      stage,
      symbolRow(tree, row, next?.children, draw, step === memory.step + 1 ? tree.leaves + step - 1 : null),
    );
    replace(words, verdict(tree, row, next, draw));
    picture.showStep(step);
    memory.step = step;
    return next ? `Merge ${step + 1} of ${last}` : `After ${count(last, "merge")}`;
  }

  const controls = player({ last, start: memory.step, noun: "Merge", onStep });
  const narrow =
    tree.nodes.slice(0, tree.leaves).reduce((width, node) => width + (node.stored.length > 2 ? 2 : 1), 0) <=
    13;
  const legend = el(
    "p",
    { class: "legend" },
    "Merge tree. Each number is a rank: the pair with the lowest rank merges first.",
  );
  return el(
    "div",
    { class: `merging${narrow ? " narrow" : ""}` },
    el("div", { class: "playing" }, controls.node, stage, words),
    last > 0 && el("div", { class: "grown" }, picture, legend),
  );
}
