// The tree of BPE merges: starting symbols on top, tokens at the bottom. `merge_tree` in explanation.py makes its data.
import { el } from "../../core/core.js";
import { symbol } from "../../elements/inline_token.js";

// The nodes that stand side by side after `step` merges.
export function standing({ nodes, leaves }, step = nodes.length - leaves) {
  const row = Array.from({ length: leaves }, (_, i) => i);
  for (let i = leaves; i < leaves + step; i++) row.splice(row.indexOf(nodes[i].children[0]), 2, i);
  return row;
}

// For each node, the number of the token that it ends up in.
export function owners(tree) {
  const owner = [];
  standing(tree).forEach((root, token) => (owner[root] = token));
  for (let i = tree.nodes.length - 1; i >= tree.leaves; i--) for (const child of tree.nodes[i].children) owner[child] = owner[i];
  return owner;
}

// The finished tree. Its `showStep(step)` fades the merges that are still to come. `onPick(step)` is told of a click.
export function mergeTree(tree, { stored = true, firstColour = 0, onPick } = {}) {
  const { nodes, leaves } = tree;
  const owner = owners(tree);
  const boxes = [];
  nodes.forEach((node, i) => {
    const title = node.children ? `Merge ${i - leaves + 1}: rank ${node.rank}, id ${node.id}` : `Starting symbol, id ${node.id}`;
    const onclick = onPick && node.children && (() => onPick(i - leaves));
    const above = node.children && [
      el("div", { class: "twigs" }, node.children.map((child) => el("div", { class: "twig" }, boxes[child]))),
      el("span", { class: "rank" }, String(node.rank)),
    ];
    const label = symbol(node, { stored, colour: firstColour + owner[i], title, onclick, class: onclick ? "pick" : "" });
    boxes.push(el("div", { class: "branch" }, above, label));
  });
  const roots = standing(tree).map((i) => el("div", { class: "trunk" }, boxes[i], el("span", { class: "root-id" }, `id ${nodes[i].id}`)));
  const box = el("div", { class: "merge-tree", role: "group", "aria-label": "Merge tree", "data-scroll": "tree", tabindex: 0 }, roots);
  box.showStep = (step) =>
    boxes.forEach((branch, i) => {
      branch.classList.toggle("later", i >= leaves + step);
      branch.classList.toggle("next", i === leaves + step);
    });
  return box;
}

export const render = (data, view) => mergeTree(data, { stored: view.state.stored ?? true });
