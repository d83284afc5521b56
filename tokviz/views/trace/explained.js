// A trace in a file or notebook. A click on a token opens an explanation that is part of the payload.
/** @import { ExplainedPayload, TraceView } from "./types" */
import { el } from "../browser/dom.js";
import { replace } from "../browser/redraw.js";
import { explanation } from "../explain/model/view.js";
import { render as trace } from "./view.js";

const ABSENT =
  "No explanation of this text came with the trace: the model never saw it, or it is too far into a long text.";

const INSERTED =
  "This token comes from no text. The template or the padding adds it after the model has run.";

/** @param {ExplainedPayload} data @param {TraceView} view */
export function render(data, view) {
  const box = el("div", { class: "explained" });
  // The explanation has its own state, so its switch and pager do not affect the tokens above it.
  view.explained ??= {
    state: { stored: true },
    live: false,
    keep: (changes) => Object.assign(view.explained.state, changes),
    redraw: draw,
  };
  const own = view.explained;
  own.redraw = draw;

  /** Return the position to explain, or -1 if the selected token comes from no text. */
  const position = () => (view.state.selection ? (view.state.selection.start ?? -1) : data.firstWord);

  function draw() {
    const at = position();
    const [, , number, ...parts] = data.words.find(([start, end]) => start <= at && at < end) ?? [];
    if (own.at !== at) Object.assign(own, { at, page: parts.filter((start) => start <= at).length });
    /** @param {number} page */
    const onPage = (page) => {
      own.page = page;
      draw();
    };
    replace(
      box,
      number == null
        ? el("p", { class: "note" }, at < 0 ? INSERTED : ABSENT)
        : explanation(data.explanations[number], own, { page: own.page, onPage }),
    );
  }

  // There is no app, so this host reacts to a new selection or tab.
  view.host = {
    send() {
      box.hidden = view.state.panel !== "explain";
      if (!box.hidden && (!box.firstChild || own.at !== position())) draw();
    },
    emit() {},
  };
  view.host.send();
  return [trace(data, view), box];
}
