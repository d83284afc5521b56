// A trace in a file or notebook. A click on a token opens an explanation that is part of the payload.
/** @import { ExplainedPayload, TraceView } from "./types" */
import { el } from "../browser/dom.js";
import { replace } from "../browser/redraw.js";
import { explanation } from "../explain/model/view.js";
import { render as trace } from "./view.js";

const ABSENT =
  "No explanation of this text came with the trace: the model never saw it, or it is too far into a long text.";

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

  function draw() {
    const at = view.state.selection?.start ?? data.firstWord;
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
        ? el("p", { class: "note" }, ABSENT)
        : explanation(data.explanations[number], own, { page: own.page, onPage }),
    );
  }

  // There is no app, so this host reacts to a new selection or tab.
  view.host = {
    send() {
      box.hidden = view.state.panel !== "explain";
      if (!box.hidden && (!box.firstChild || own.at !== (view.state.selection?.start ?? data.firstWord)))
        draw();
    },
    emit() {},
  };
  view.host.send();
  return [trace(data, view), box];
}
