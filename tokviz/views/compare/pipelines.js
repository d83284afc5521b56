// Two pipelines side by side. Each line is a stage, with the output of both tokenizers at that stage.
/** @import { Agreement, ComparePayload, CompareSide, StageOutput, StagePair } from "./types" */
import { el } from "../browser/dom.js";
import { isolated } from "../elements/text.js";

/** @type {Record<string, string>} */
const STAGES = {
  added_tokens: "added tokens",
  piece_normalizer: "piece normalizer",
  pre_tokenizer: "pre-tokenizer",
  post_processor: "post-processor",
};
/** @param {StagePair} pair */
const nameOf = ({ stage }) => STAGES[stage] ?? stage;

// SVG paths for =, ≈ and ≠, because many fonts draw the last two badly.
const SIGNS = {
  same: "M5 7.5h9M5 11.5h9",
  same_pieces: "M4.5 7.5q2.5-2.5 5 0t5 0M4.5 12q2.5-2.5 5 0t5 0",
  different: "M5 7.5h9M5 11.5h9M12 4.5l-5 10",
};

/** @param {Agreement} kind */
export function sign(kind) {
  const [picture, path] = ["svg", "path"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  path.setAttribute("d", SIGNS[kind]);
  picture.append(path);
  return el("span", { class: `sign ${kind}`, "aria-hidden": "true" }, picture);
}

/**
 * Return the name of the first stage at which the pipelines differ, if there is one.
 * @param {ComparePayload} data
 */
export function firstStage(data) {
  const first = data.stages.find((stage) => stage.first);
  return first && nameOf(first);
}

/** @param {CompareSide} side @param {number} index */
export function sideName({ name, label }, index) {
  return [
    el("span", { class: "compare-letter" }, "AB"[index]),
    el("bdi", { class: "name", title: name }, label),
  ];
}

/** @param {StageOutput} output */
function outcome({ steps, pieces, before, after }) {
  const named = steps.filter((step) => step.name);
  const names = named.map(({ name, summary, changed }) =>
    el("span", { class: changed ? "stage-step" : "stage-step muted", title: summary }, name),
  );
  /** @param {StageOutput["pieces"][number]} item */
  const piece = ({ text, id, differs }) =>
    el(
      "span",
      { class: differs ? "stage-piece differs" : "stage-piece" },
      isolated(text),
      id !== null && el("small", { class: "muted" }, String(id)),
    );
  /** @param {number} more */
  const dots = (more) => more > 0 && el("span", { class: "muted" }, "…");
  const title = steps.length ? names : el("span", { class: "muted" }, "none");
  return el(
    "div",
    { role: "cell" },
    (names.length > 0 || !steps.length) && el("div", { class: "stage-names" }, title),
    el("div", { class: "stage-pieces" }, dots(before), pieces.map(piece), dots(after)),
  );
}

/** @param {StagePair} stage */
function stageLine(stage) {
  const kind = stage.same ? "same" : "different";
  const said = stage.first ? el("b", {}, "first difference") : stage.same ? "same so far" : "differ";
  return el(
    "div",
    { role: "row", class: `line stage${stage.first ? " first" : ""}`, "data-stage": stage.stage },
    el("div", { role: "rowheader" }, nameOf(stage)),
    stage.cells.map(outcome),
    el("div", { role: "cell", class: "compare-verdict" }, sign(kind), said),
  );
}

/** @param {ComparePayload} data */
export function pipelines(data) {
  /** @param {string} title */
  const plain = (title) => el("div", { role: "columnheader", class: "muted" }, title);
  const sides = data.sides.map((side, i) =>
    el("div", { role: "columnheader", class: "compare-side" }, sideName(side, i)),
  );
  const head = el("div", { role: "row", class: "line head" }, plain("Stage"), sides, plain("Result"));
  const grid = el(
    "div",
    { role: "table", class: "card", "aria-label": "The two pipelines" },
    head,
    data.stages.map(stageLine),
  );
  return el("div", { class: "pipelines" }, el("h2", {}, "The two pipelines"), grid);
}
