// The list of steps, and the input and output of the chosen step.
/** @import { State } from "../browser/types" */
/** @import { OnSelect } from "../encode/types" */
/** @import { Piece, RoundTripCause, Step, StepOutput, StepperContext, TracePart } from "./types" */
import { hue, isGap, tokenStrip } from "../elements/token_chip.js";
import { button } from "../browser/controls.js";
import { count, el, number, targetOf } from "../browser/dom.js";
import { link } from "../browser/hover.js";
import { roving } from "../browser/keyboard.js";
import { replace, reveal } from "../browser/redraw.js";
import { direction, graphemes, inReadingOrder, visible } from "../elements/text.js";

/**
 * Return the output of a step. A step that changed nothing has the output of the step before it.
 * @param {TracePart} part @param {number} index
 */
function stageAt(part, index) {
  while (!part.stages[index]) index--;
  return part.stages[index];
}

/**
 * Return the index of the step with this key. In another tokenizer, choose a step of the same stage.
 * @param {Step[]} steps @param {State["step"]} key
 */
function chosenStep(steps, key) {
  if (typeof key === "number" && steps[key]) return key;
  const found = [
    steps.findIndex((step) => step.key === key),
    steps.findIndex((step) => step.stage === String(key).split(":")[0]),
    steps.findIndex((step, i) => i > 0 && step.changed),
  ];
  return found.find((index) => index >= 0) ?? 0;
}

/**
 * Map each source position to the characters that it has become.
 * @param {StepOutput} stage
 */
function byPosition(stage) {
  const texts = new Map();
  for (const piece of stage.pieces ?? []) {
    [...piece.text].forEach((char, i) => {
      const at = positionOf(piece, i);
      texts.set(at, (texts.get(at) ?? "") + char);
    });
  }
  return texts;
}

/** @param {Piece} piece @param {number} i */
const positionOf = (piece, i) =>
  piece.positions ? piece.positions[i] : piece.start == null ? null : piece.start + i;

/**
 * Return a piece's characters, linked to the source. Those for which `isChanged` is true get the `tag`.
 * @param {Piece & { boxed: boolean }} piece @param {"ins" | "del"} tag
 * @param {(char: string, position: number | null, index: number) => boolean} isChanged
 */
function characters(piece, tag, isChanged) {
  let index = 0;
  return graphemes(piece.text).map((grapheme) => {
    const indices = [...grapheme].map(() => index++);
    const positions = indices.map((i) => positionOf(piece, i));
    const changed = [...grapheme].some((char, n) => isChanged(char, positions[n], indices[n]));
    const node = el(changed ? tag : "span", { class: "char" }, visible(grapheme));
    if (positions[0] != null) link(node, Math.min(...positions), Math.max(...positions) + 1);
    return grapheme === "\n" && !piece.boxed ? [node, el("br")] : node;
  });
}

/** @param {string} text @param {string} char */
const times = (text = "", char) => text.split(char).length - 1;

/** @param {StepOutput} stage @param {StepOutput | null} other @param {"ins" | "del"} tag */
function textStage(stage, other, tag) {
  const [mine, theirs] = other?.pieces ? [byPosition(stage), byPosition(other)] : [];
  const comparable = theirs && !stage.more && !other.more;
  const items = stage.pieces.map((piece, i) => {
    const marked = piece.marked && new Set(piece.marked);
    /** @param {string} char @param {number | null} at @param {number} index */
    const isChanged = (char, at, index) =>
      marked
        ? marked.has(index)
        : comparable && at != null && times(mine.get(at), char) > times(theirs.get(at), char);
    const boxed = stage.boxed || piece.id != null;
    const kind = piece.id != null ? "piece taken" : boxed ? "piece" : "run";
    const attributes = { class: kind, style: boxed && hue(piece.colour ?? i), dir: boxed ? "auto" : null };
    const node = el("span", attributes, characters({ ...piece, boxed }, tag, isChanged));
    if (piece.id != null) node.title = `An added token, id ${piece.id}: later steps leave it alone`;
    return {
      node: boxed ? link(node, piece.start, piece.end) : node,
      dir: boxed ? direction(piece.text) : "ltr",
    };
  });
  return inReadingOrder(items);
}

/**
 * Let the pointer select characters. The keyboard moves over pieces, or over characters if there are none.
 * @param {HTMLElement} box @param {boolean} boxed @param {OnSelect} onSelect
 */
function makeSelectable(box, boxed, onSelect) {
  const stops = boxed ? ".piece[data-start]" : ".char[data-start]";
  /** @param {HTMLElement} first @param {HTMLElement} last */
  const spanOf = (first, last) => ({
    start: Math.min(first.sourceSpan[0], last.sourceSpan[0]),
    end: Math.max(first.sourceSpan[1], last.sourceSpan[1]),
  });
  /** @type {HTMLElement | null} */
  let first = null;
  box.addEventListener("pointerdown", (event) => (first = targetOf(event).closest("[data-start]")));
  box.addEventListener("pointerup", (event) => {
    const last = targetOf(event).closest("[data-start]");
    if (!first || !last || event.button) return;
    const clicked = first === last && last.closest(stops);
    onSelect(clicked ? spanOf(clicked, clicked) : spanOf(first, last), event);
    if (!clicked) getSelection().removeAllRanges();
  });
  box.addEventListener("keydown", (event) => {
    if (!["Enter", " "].includes(event.key) || !targetOf(event).sourceSpan) return;
    event.preventDefault();
    onSelect(spanOf(targetOf(event), targetOf(event)), event);
  });
  return roving(box, stops);
}

/**
 * @param {string} name @param {StepOutput} stage @param {StepOutput | null} other
 * @param {"ins" | "del"} tag @param {StepperContext} context
 */
function row(name, stage, other, tag, { part, onSelect }) {
  const tokens = stage.tokens === "final" ? part.tokens.filter((token) => !isGap(token)) : stage.tokens;
  const attributes = {
    class: "pieces",
    role: "group",
    "aria-label": name,
    "data-scroll": `${name}-${part.page}`,
  };
  let box;
  if (tokens) {
    // Show the stored form, because that is what one step passes to the next.
    const options = { stored: true, words: false, wholes: false, echo: true, label: name, onClick: onSelect };
    box = tokenStrip(tokens, { ...options, scroll: attributes["data-scroll"] });
  } else {
    box = makeSelectable(el("div", attributes, textStage(stage, other, tag)), stage.boxed, onSelect);
    // The keyboard must be able to reach a scrolling box, even one with nothing to select.
    if (!box.querySelector('[tabindex="0"]')) box.tabIndex = 0;
  }
  if (!box.textContent) box.append(el("span", { class: "step-aside" }, "nothing"));
  if (stage.more) box.append(el("span", { class: "step-aside" }, "… and more than can be shown here"));
  const size = stage.count != null && el("small", {}, count(stage.count, tokens ? "token" : "piece"));
  return [el("div", { class: "step-side" }, name, size), box];
}

/** @param {TracePart} part @param {StepperContext} context */
function roundTrip(part, context) {
  const { text, decoded, verdict, same, causes } = part.roundTrip;
  return [
    row("Decoded", decoded, null, "ins", context),
    !same && row("Original", text, null, "del", context),
    el("p", { class: `step-verdict ${same ? "good" : "bad"}` }, verdict),
    causes?.length > 0 && el("ul", { class: "step-causes" }, causes.map(cause)),
  ];
}

/**
 * Return the places that one step changes in a round trip, and the sentence that names the step.
 * @param {RoundTripCause} cause
 */
function cause({ places, count: total, sentence }) {
  /** @param {string} text */
  const side = (text) => (text ? el("bdi", {}, visible(text)) : el("i", {}, "nothing"));
  const chips = places.map(({ original, decoded, start, end }) =>
    link(
      el("span", { class: "step-place" }, side(original), " → ", side(decoded)),
      start,
      Math.max(end, start + 1),
    ),
  );
  const more =
    total > places.length && el("span", { class: "muted" }, `and ${number(total - places.length)} more `);
  return el("li", {}, chips, more, sentence);
}

/** @param {Step[]} steps @param {number} index @param {StepperContext} context */
function rows(steps, index, context) {
  const { part } = context;
  const after = stageAt(part, index);
  if (index === 0) return row(part.roundTrip ? "Text" : "Tokens", after, null, "ins", context);
  const before = stageAt(part, index - 1);
  if (steps[index].error)
    return [
      row("Before", before, null, "del", context),
      el("p", { class: "step-verdict bad" }, steps[index].error),
    ];
  if (index === steps.length - 1 && part.roundTrip) {
    // Stepping never waits for the server, so the reader asks for the causes.
    const onclick = () => context.view.send({ step: steps[index].key });
    const why =
      !part.roundTrip.causes &&
      el("button", { class: "button step-why", type: "button", onclick }, "Why does the text change?");
    return [row("Before", before, null, "del", context), roundTrip(part, context), why];
  }
  if (!steps[index].changed) return row("Unchanged", after, null, "ins", context);
  return [row("Before", before, after, "del", context), row("After", after, before, "ins", context)];
}

/** @param {Step[]} steps @param {number} index @param {StepperContext} context */
function details(steps, index, context) {
  const { view } = context;
  const step = steps[index];
  // The engine's sentences put the names of options in backticks.
  const summary = step.summary.split("`").map((text, i) => (i % 2 ? el("code", {}, text) : text));
  const json =
    step.json &&
    el(
      "details",
      {
        open: Boolean(view.state.json),
        ontoggle: (event) => (view.state.json = targetOf(event).hasAttribute("open")),
      },
      el("summary", { "data-focus": "json" }, "JSON ", el("code", {}, step.path)),
      el("pre", { "data-scroll": "json", tabindex: 0 }, step.json),
    );
  return [
    el("p", { class: "step-summary" }, el("b", {}, step.title), " ", summary),
    el("div", { class: "step-rows" }, rows(steps, index, context)),
    json,
  ];
}

/**
 * @param {Step} step @param {number} index @param {number} chosen
 * @param {(index: number, focus: boolean) => void} choose
 */
function stepButton(step, index, chosen, choose) {
  const state = index === 0 ? "" : step.changed ? "changed the text" : "changed nothing";
  return el(
    "button",
    {
      role: "tab",
      class: `step${step.changed || index === 0 ? "" : " idle"}`,
      "aria-selected": String(index === chosen),
      "data-stage": step.stage,
      "data-focus": `step-${index}`,
      title: state && `This step ${state}`,
      onclick: () => choose(index, true),
    },
    el("span", { class: "name" }, step.title),
    el("small", {}, step.group),
  );
}

/**
 * Return the stepper's `node`, and the `controls` that move through the steps.
 * @param {Step[]} steps @param {StepperContext} context
 */
export function stepper(steps, context) {
  const { view } = context;
  let chosen = chosenStep(steps, view.state.step);
  const panel = el("div", { class: "step-panel", role: "tabpanel", "aria-label": "The chosen step" });
  const place = el("span", { class: "muted" });
  /** @type {HTMLElement[]} */
  const buttons = steps.map((step, i) => stepButton(step, i, chosen, choose));
  const list = el(
    "div",
    {
      class: "steps",
      role: "tablist",
      "aria-label": "Steps",
      "aria-orientation": "vertical",
      "data-scroll": "steps",
    },
    buttons,
  );

  function draw() {
    replace(panel, details(steps, chosen, context));
    place.textContent = `Step ${number(chosen + 1)} of ${number(steps.length)}`;
  }

  /** @param {number} index @param {boolean} [focus] */
  function choose(index, focus) {
    if (!steps[index]) return;
    if (focus) buttons[index].focus({ preventScroll: true });
    chosen = index;
    view.keep({ step: steps[index].key });
    for (const [i, node] of buttons.entries()) node.setAttribute("aria-selected", String(i === index));
    reveal(buttons[index]);
    draw();
    context.onDraw();
  }

  roving(list, ".step", (node) => choose(buttons.indexOf(node)));
  draw();
  /** @param {string} text @param {string} name @param {number} by */
  const move = (text, name, by) =>
    button(text, () => choose(chosen + by), { "aria-label": name, "data-focus": name });
  const arrows = el(
    "span",
    { class: "choice" },
    move("◂ Back", "Back a step", -1),
    move("Next ▸", "Next step", 1),
  );
  return {
    node: el("div", { class: "stepper" }, list, panel),
    controls: el("span", { class: "bar end" }, place, arrows),
  };
}
