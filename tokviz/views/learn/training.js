// Replays BPE training: the pair counts, the winning pair, the current tokens, and a curve of their number.
/** @import { View } from "../browser/types" */
/** @import { PairCount, TrainedWord, TrainingPayload, TrainingRound } from "./types" */
import { formToggle } from "../elements/token_chip.js";
import { count, el, number } from "../browser/dom.js";
import { replace } from "../browser/redraw.js";
import { player } from "../elements/player.js";
import { symbol } from "../elements/inline_token.js";
import { direction, inReadingOrder } from "../elements/text.js";

const ALPHABET_SIZE = 256;
const lenient = new TextDecoder();

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function svg(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const name in attributes) node.setAttribute(name, String(attributes[name]));
  node.append(...children);
  return node;
}

/**
 * Return a word's tokens after `step` merges. A token's `rank` is that of the last merge inside it.
 * @param {TrainedWord} word @param {number} step
 */
function tokensOf({ stored, bytes, joins }, step) {
  /** @type {{ stored: string, bytes: number[], rank: number, joinsNext: boolean }[]} */
  const tokens = [];
  joins.forEach((join, i) => {
    if (join < 0 || join >= step) tokens.push({ stored: "", bytes: [], rank: -1, joinsNext: join === step });
    const token = tokens.at(-1);
    token.stored += stored[i];
    token.bytes.push(bytes[i]);
    if (join < step) token.rank = Math.max(token.rank, join);
  });
  return tokens;
}

/** @param {TrainedWord[]} words @param {number} step @param {boolean} stored */
function textAt(words, step, stored) {
  /** @param {TrainedWord} word */
  const draw = (word) => {
    const tokens = tokensOf(word, step);
    const dir = stored ? "ltr" : direction(lenient.decode(Uint8Array.from(word.bytes)));
    const symbols = tokens.map((token, i) => {
      const role = token.joinsNext ? "second" : tokens[i + 1]?.joinsNext ? "first" : "";
      return symbol(token, { stored, colour: token.rank < 0 ? null : token.rank, class: role });
    });
    return { dir, node: el("span", { class: "trained-word", dir: dir === "rtl" ? dir : "ltr" }, symbols) };
  };
  return inReadingOrder(words.map(draw));
}

/** @param {PairCount[]} leaders @param {boolean} wins @param {(id: number) => HTMLElement} draw */
function pairCounts(leaders, wins, draw) {
  /** @param {PairCount} count @param {number} i */
  const line = ([left, right, times], i) =>
    el(
      "li",
      { class: wins && i === 0 ? "winner" : null },
      el("span", { class: "paired" }, draw(left), draw(right)),
      el("span", { class: "track" }, el("span", { style: `width:${(100 * times) / leaders[0][2]}%` })),
      el("span", { class: "times" }, number(times)),
    );
  return leaders.map(line);
}

/**
 * @param {TrainingRound} round @param {number} step @param {number} last
 * @param {(id: number) => HTMLElement} draw
 */
function verdict({ leaders }, step, last, draw) {
  const [[left, right, times] = [], second] = leaders;
  if (step === last) {
    const why = times > 1 ? "That is all the merges you asked for." : "No pair is left that occurs twice.";
    return [el("b", {}, "Done. "), why];
  }
  const tie = second?.[2] === times && el("span", { class: "muted" }, " A tie goes to the lowest ids.");
  const id = ALPHABET_SIZE + step;
  return [
    draw(left),
    " + ",
    draw(right),
    " occurs ",
    el("b", {}, count(times, "time")),
    ", and becomes ",
    draw(id),
    ` with id ${id}.`,
    tie,
  ];
}

/**
 * Return the chart of token count against vocabulary size. Its `show(step)` moves the marker.
 * @param {TrainingRound[]} rounds @param {(step: number) => void} onPick
 */
function curve(rounds, onPick) {
  const [last, most] = [rounds.length - 1, Math.max(rounds[0].tokens, 1)];
  const [left, right, top, bottom] = [14 + 8 * number(most).length, 420, 12, 132];
  /** @param {number} step */
  const x = (step) => left + ((right - left) * step) / Math.max(last, 1);
  /** @param {number} tokens */
  const y = (tokens) => bottom - ((bottom - top) * tokens) / most;
  const points = rounds.map((round, step) => `${x(step).toFixed(1)},${y(round.tokens).toFixed(1)}`);
  /** @param {string} text @param {number} x @param {number} y @param {string} anchor */
  const label = (text, x, y, anchor) => svg("text", { x, y, "text-anchor": anchor }, text);
  const [done, marker] = [svg("polyline", { class: "done" }), svg("circle", { r: 5.5 })];
  const summary = `From ${number(most)} tokens with a vocabulary of 256, to ${number(rounds[last].tokens)} with ${number(ALPHABET_SIZE + last)}`;
  const node = svg(
    "svg",
    { class: "curve", viewBox: "0 0 440 154", role: "img", "aria-label": summary },
    svg("path", { d: `M${left} ${top}V${bottom}H${right}` }),
    label(number(most), left - 8, top + 4, "end"),
    label("0", left - 8, bottom + 2, "end"),
    label("256", left, bottom + 17, "middle"),
    label("vocabulary size", (left + right) / 2, bottom + 17, "middle"),
    label(number(ALPHABET_SIZE + last), right, bottom + 17, "middle"),
    svg("polyline", { points: points.join(" ") }),
    done,
    marker,
  );
  node.addEventListener("click", ({ clientX, clientY }) => {
    const at = new DOMPoint(clientX, clientY).matrixTransform(node.getScreenCTM().inverse());
    onPick(Math.round((last * (at.x - left)) / (right - left)));
  });
  /** @param {number} step */
  const show = (step) => {
    done.setAttribute("points", points.slice(0, step + 1).join(" "));
    marker.setAttribute("cx", String(x(step)));
    marker.setAttribute("cy", String(y(rounds[step].tokens)));
  };
  return { node, show };
}

/** @param {TrainingPayload} data @param {View} view */
export function render(data, view) {
  const [last, stored] = [data.rounds.length - 1, Boolean(view.state.stored)];
  /** @param {number} id */
  const draw = (id) =>
    symbol(data.vocabulary[id], { stored, colour: id < ALPHABET_SIZE ? null : id - ALPHABET_SIZE });
  const [pairs, words, length] = [
    el("ol", { class: "pairs" }),
    el("p", { class: "winning" }),
    el("span", { class: "length" }),
  ];
  const text = el("div", {
    class: "trained-text",
    role: "group",
    "aria-label": "The text after this merge",
    "data-scroll": "text",
    tabindex: 0,
  });
  const chart = curve(data.rounds, (step) => controls.go(step));

  /** @param {number} step */
  function onStep(step) {
    const round = data.rounds[step];
    replace(pairs, pairCounts(round.leaders, step < last, draw));
    replace(words, verdict(round, step, last, draw));
    replace(
      text,
      textAt(data.words, step, stored),
      !data.isWhole && el("span", { class: "muted" }, " … All of the text is counted; this is its start."),
    );
    length.textContent = `${count(round.tokens, "token")} with a vocabulary of ${number(ALPHABET_SIZE + step)}`;
    chart.show(step);
    if (step !== (view.state.step ?? 0)) view.keep({ step });
    return step < last ? `Merge ${number(step + 1)} of ${number(last)}` : `After ${count(last, "merge")}`;
  }

  const controls = player({ last, start: Number(view.state.step) || 0, noun: "Merge", onStep });
  return el(
    "div",
    { class: "card training" },
    el("div", { class: "bar" }, controls.node, el("span", { class: "end" }, formToggle(view))),
    words,
    el("section", {}, el("h3", {}, "The commonest pairs"), pairs),
    el("section", {}, el("h3", {}, "The text's length: ", length), chart.node),
    text,
  );
}
