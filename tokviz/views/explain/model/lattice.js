// Unigram: every token that fits the word with its score, and the best paths through them.
/** @import { Edge, Lattice, LatticePath, PictureOptions } from "./types" */
import { count, el, number } from "../../browser/dom.js";
import { roving } from "../../browser/keyboard.js";
import { symbol } from "../../elements/inline_token.js";
import { visible } from "../../elements/text.js";

/** @param {number | null} value @param {number} digits */
const score = (value, digits) =>
  value == null
    ? "∞"
    : (Math.abs(value) < 1e6 ? value.toFixed(digits) : value.toExponential(1)).replace("-", "−");

/** @param {number} probability */
function percent(probability) {
  if (probability < 1e-6) return "<0.0001%";
  if (probability > 0.9995 && probability < 1) return ">99.9%";
  return `${probability < 0.001 ? (100 * probability).toPrecision(1) : (100 * probability).toFixed(1)}%`;
}

/**
 * Return the row of each edge. The best path gets row 0, and the others the first free row, shortest first.
 * @param {Edge[]} edges @param {number[]} best
 */
function rowsOf(edges, best) {
  const rows = edges.map(() => 0);
  /** @type {Edge[][]} */
  const taken = [];
  const others = edges.map((_, i) => i).filter((i) => !best.includes(i));
  others.sort(
    (a, b) =>
      edges[a].end - edges[a].start - (edges[b].end - edges[b].start) || edges[a].start - edges[b].start,
  );
  for (const i of others) {
    const { start, end } = edges[i];
    let row = taken.findIndex((spans) => spans.every((span) => span.end <= start || span.start >= end));
    if (row < 0) row = taken.push([]) - 1;
    taken[row].push(edges[i]);
    rows[i] = row + 1;
  }
  return rows;
}

/** @param {Lattice} data @param {PictureOptions} options */
function grid(data, { stored, firstColour }) {
  const best = data.paths[0].edges;
  const rows = rowsOf(data.edges, best);
  const boxes = data.edges.map((edge, i) => {
    const box = symbol(edge.id == null ? { ...edge, kind: "unknown" } : edge, {
      stored,
      colour: rows[i] ? null : firstColour + best.indexOf(i),
      class: `edge${edge.end - edge.start === 1 ? " single" : ""}`,
      style: `grid-area:${rows[i] + 2}/${edge.start + 1}/auto/${edge.end + 1}`,
      title: `${edge.id == null ? "Not in the vocabulary" : `id ${edge.id}`}, score ${score(edge.score, 4)}`,
    });
    box.append(el("small", {}, score(edge.score, 1)));
    return box;
  });
  const letters = data.chars.map((char) => el("span", { class: "lattice-letter" }, visible(char)));
  const style = `grid-template-columns:repeat(${letters.length}, minmax(min-content, 72px))`;
  return {
    boxes,
    node: el(
      "div",
      {
        class: "edges",
        style,
        "data-scroll": "lattice",
        role: "group",
        "aria-label": "Lattice",
        tabindex: 0,
      },
      letters,
      boxes,
    ),
  };
}

/**
 * @param {Lattice} data @param {LatticePath} path @param {number} place @param {boolean} stored
 * @param {(place: number) => void} show
 */
function pathRow(data, path, place, stored, show) {
  const tokens = path.edges.map((i) => symbol(data.edges[i], { stored }));
  return el(
    "button",
    {
      class: "path",
      "data-focus": `path-${place}`,
      onpointerenter: () => show(place),
      onfocus: () => show(place),
    },
    el("span", { class: "cut" }, tokens),
    el("span", { class: "sum" }, score(path.score, 2)),
    el("span", { class: "share", style: `--share:${100 * path.probability}%` }, percent(path.probability)),
  );
}

/** @param {Lattice} data @param {PictureOptions} options */
export function lattice(data, options) {
  const { boxes, node } = grid(data, options);
  const rows = data.paths.map((path, place) => pathRow(data, path, place, options.stored, show));

  /** @param {number} place */
  function show(place) {
    for (const [i, box] of boxes.entries())
      box.classList.toggle("on-path", data.paths[place].edges.includes(i));
    for (const [i, row] of rows.entries()) row.setAttribute("aria-pressed", String(i === place));
  }

  show(0);
  const rest = data.pathCount - rows.length;
  const left = Math.max(0, 1 - data.paths.reduce((sum, path) => sum + path.probability, 0));
  const others = rest > 1e12 ? `${rest.toExponential(1)} more paths` : count(rest, "more path");
  const head = el(
    "div",
    { class: "path head" },
    el("span", {}, rows.length > 1 ? "Best path, then the runners-up" : "The only path"),
    el("span", { class: "sum" }, "score"),
    el("span", { class: "sum" }, "probability"),
  );
  const hidden = data.hidden > 0 && ` ${number(data.hidden)} more are not drawn.`;
  return el(
    "div",
    { class: "lattice" },
    el(
      "div",
      {},
      node,
      el(
        "p",
        { class: "legend" },
        "Every vocabulary entry that fits, with its score: a log probability.",
        hidden,
      ),
    ),
    roving(
      el(
        "div",
        { class: "paths", onpointerleave: () => show(0) },
        head,
        rows,
        rest > 0 && el("p", { class: "legend" }, `${others}: ${percent(left)} together.`),
      ),
      "button",
    ),
  );
}
