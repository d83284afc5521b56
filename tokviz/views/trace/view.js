// A trace: the tokens, and the stepper under them. In the app, other tabs show panels that Python draws.
/** @import { Selection } from "../browser/types" */
/** @import { Panel, TracePayload, TraceView } from "./types" */
import { el } from "../browser/dom.js";
import { roving } from "../browser/keyboard.js";
import { DIM_MS, PAUSE_MS, replace } from "../browser/redraw.js";
import { stepper } from "./stepper.js";
import { currentPart, revealEdit, select, showSelection, tokenPanel } from "../encode/tokens.js";

/** @type {Panel} */
const STEPS = { key: "steps", title: "Steps" };
const MANY_TOKENS = 60;

/** @param {Panel[]} panels @param {Panel} open @param {(key: string) => void} onOpen */
function tabs(panels, open, onOpen) {
  /** @param {Panel} panel */
  const tab = ({ key, title }) =>
    el(
      "button",
      {
        role: "tab",
        "aria-selected": String(key === open.key),
        "data-focus": `tab-${key}`,
        onclick: () => onOpen(key),
      },
      title,
    );
  return roving(
    el("div", { class: "tabs", role: "tablist", "aria-label": "Panels" }, panels.map(tab)),
    "[role=tab]",
  );
}

/** @param {TracePayload} data @param {TraceView} view */
export function render(data, view) {
  const part = currentPart(data, view);
  const panels = [STEPS, ...data.panels];
  const openPanel = () => panels.find((panel) => panel.key === view.state.panel) ?? STEPS;
  const explainer = panels.find((panel) => panel.explains);
  view.lower ??= el("section", { class: "lower", onfill: () => showSelection(view) });
  const { lower } = view;

  /**
   * Select a span and open its explanation, unless the open panel is already about the selection.
   * @param {Selection} span @param {MouseEvent | KeyboardEvent} event
   * @param {{ explain?: boolean }} [options]
   */
  function onSelect(span, event, { explain = true } = {}) {
    const opens = explain && explainer && !openPanel().explains;
    select(view, span, { extend: event.shiftKey, ...(opens && { panel: explainer.key }) });
    if (opens) drawLower();
  }

  /** @param {string} panel */
  function open(panel) {
    view.send({ panel });
    drawLower();
  }

  /** Open the last step, which shows what decoding changes, and ask for the causes. */
  function showRoundTrip() {
    view.send({ panel: STEPS.key, step: data.steps.at(-1).key });
    drawLower();
    lower.scrollIntoView({ block: "nearest" });
  }

  function drawLower() {
    clearTimeout(view.lowerTimer);
    /** @param {Selection} span @param {MouseEvent | KeyboardEvent} event */
    const inStepper = (span, event) => onSelect(span, event, { explain: false });
    const context = { part, view, onSelect: inStepper, onDraw: () => showSelection(view) };
    const steps = openPanel() === STEPS && Boolean(part.stages) && stepper(data.steps, context);
    replace(
      lower,
      el("div", { class: "bar tab-bar" }, tabs(panels, openPanel(), open), steps.controls),
      steps.node,
    );
    showSelection(view);
  }

  // In a long text or on a crowded server, the steps are redrawn only at the next pause.
  const dim = () => lower.querySelector(".stepper")?.classList.add("behind");
  clearTimeout(view.lowerTimer);
  if (!part.stages) view.lowerTimer = setTimeout(dim, DIM_MS);
  else if (!lower.isConnected || part.tokens.length <= MANY_TOKENS) drawLower();
  else view.lowerTimer = setTimeout(drawLower, PAUSE_MS);
  view.afterDraw = () => {
    showSelection(view);
    revealEdit(view, part.tokens);
  };
  const hint = explainer ? "Click a token to see why the word was split there." : undefined;
  return [tokenPanel(data, view, { hint, onSelect, actions: { "round trip": showRoundTrip } }), lower];
}
