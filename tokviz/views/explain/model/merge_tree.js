// The tree of BPE merges, with the starting symbols on top. `merge_tree` in view.py builds its data.
/** @import { MergeTree } from "./types" */
import { el } from "../../browser/dom.js";
import { symbol } from "../../elements/inline_token.js";

/**
 * Return the nodes that make up the word after `step` merges, from left to right.
 * @param {MergeTree} tree @param {number} [step]
 */
export function standing({ nodes, leaves }, step = nodes.length - leaves) {
  const row = Array.from({ length: leaves }, (_, i) => i);
  for (let i = leaves; i < leaves + step; i++) row.splice(row.indexOf(nodes[i].children[0]), 2, i);
  return row;
}

/**
 * Return, for each node, the index of the token that it becomes part of.
 * @param {MergeTree} tree
 */
export function owners(tree) {
  /** @type {number[]} */
  const owner = [];
  for (const [token, root] of standing(tree).entries()) owner[root] = token;
  for (let i = tree.nodes.length - 1; i >= tree.leaves; i--)
    for (const child of tree.nodes[i].children) owner[child] = owner[i];
  return owner;
}

/**
 * Return the whole tree. Its `showStep(step)` fades the later merges. A click on a merge calls `onPick`.
 * @param {MergeTree} tree
 * @param {{ stored?: boolean, firstColour?: number, onPick?: (step: number) => void }} [options]
 */
export function mergeTree(tree, { stored = true, firstColour = 0, onPick } = {}) {
  const { nodes, leaves } = tree;
  const owner = owners(tree);
  /** @type {HTMLElement[]} */
  const boxes = [];
  nodes.forEach((node, i) => {
    const title = node.children
      ? `Merge ${i - leaves + 1}: rank ${node.rank}, ${idLabel(node)}`
      : `Starting symbol, ${idLabel(node)}`;
    const onclick = onPick && node.children && (() => onPick(i - leaves));
    const above = node.children && [
      el(
        "div",
        { class: "twigs" },
        node.children.map((child) => el("div", { class: "twig" }, boxes[child])),
      ),
      el("span", { class: "rank" }, String(node.rank)),
    ];
    const label = symbol(node, {
      stored,
      colour: firstColour + owner[i],
      title,
      onclick,
      class: onclick ? "pick" : "",
    });
    boxes.push(el("div", { class: "branch" }, above, label));
  });
  const roots = standing(tree).map((i) =>
    el("div", { class: "trunk" }, boxes[i], el("span", { class: "root-id" }, idLabel(nodes[i]))),
  );
  const box = el(
    "div",
    { class: "merge-tree", role: "group", "aria-label": "Merge tree", "data-scroll": "tree", tabindex: 0 },
    roots,
  );
  /** @param {number} step */
  const showStep = (step) =>
    boxes.forEach((branch, i) => {
      branch.classList.toggle("later", i >= leaves + step);
      branch.classList.toggle("next", i === leaves + step);
    });
  return Object.assign(box, { showStep });
}

/** @param {{ id?: number | null }} node */
function idLabel(node) {
  return node.id === null ? "no id" : `id ${node.id}`;
}
