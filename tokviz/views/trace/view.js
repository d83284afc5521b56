// A trace: its tokens, and under them the stepper. In the app, tabs swap the stepper for panels that Python draws.
import { PAUSE_MS, el, replace, roving } from "../core/core.js";
import { stepper } from "./stepper.js";
import { currentPart, revealEdit, select, showSelection, tokenPanel } from "../encode/tokens.js";

const STEPS = { key: "steps", title: "Steps" };
const MANY_TOKENS = 60;

function tabs(panels, open, onOpen) {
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

export function render(data, view) {
  const part = currentPart(data, view);
  const panels = [STEPS, ...data.panels];
  const openPanel = () => panels.find((panel) => panel.key === view.state.panel) ?? STEPS;
  const explainer = panels.find((panel) => panel.explains);
  const lower = (view.lower ??= el("section", { class: "lower", onfill: () => showSelection(view) }));

  // A click on a token opens its explanation, unless the open panel is about the selection already.
  function onSelect(span, event, { explain = true } = {}) {
    const opens = explain && explainer && span.start != null && !openPanel().explains;
    select(view, span, { extend: event.shiftKey, ...(opens && { panel: explainer.key }) });
    if (opens) drawLower();
  }

  function open(panel) {
    view.send({ panel });
    drawLower();
  }

  function drawLower() {
    clearTimeout(view.lowerTimer);
    const inStepper = (span, event) => onSelect(span, event, { explain: false });
    const context = { part, view, onSelect: inStepper, onDraw: () => showSelection(view) };
    const steps = openPanel() === STEPS && stepper(data.steps, context);
    replace(
      lower,
      el("div", { class: "bar tab-bar" }, tabs(panels, openPanel(), open), steps.controls),
      steps.node,
    );
    showSelection(view);
  }

  // In a long text the tokens follow each key, and the steps catch up at the first pause.
  clearTimeout(view.lowerTimer);
  if (lower.isConnected && part.tokens.length > MANY_TOKENS)
    view.lowerTimer = setTimeout(drawLower, PAUSE_MS);
  else drawLower();
  view.afterDraw = () => {
    showSelection(view);
    revealEdit(view, part.tokens);
  };
  const hint = explainer ? "Click a token to see why the word was cut there." : undefined;
  return [tokenPanel(data, view, { hint, onSelect }), lower];
}
