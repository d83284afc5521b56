// A trace in a file or a notebook, where a click on a token opens an explanation that came with it.
import { el, replace } from "../core/core.js";
import { explanation } from "../explain/model/view.js";
import { render as trace } from "./view.js";

const ABSENT = "No explanation of this text came with the trace: the model never saw it, or it is too far into a long text.";

export function render(data, view) {
  const box = el("div", { class: "explained" });
  // The explanation has a form toggle and a pager of its own, apart from those of the tokens above it.
  const own = (view.explained ??= { state: { stored: true }, live: false, keep: (changes) => Object.assign(own.state, changes) });
  own.redraw = draw;

  function draw() {
    const at = view.state.selection?.start ?? data.firstWord;
    const [, , number, ...parts] = data.words.find(([start, end]) => start <= at && at < end) ?? [];
    if (own.at !== at) Object.assign(own, { at, page: parts.filter((start) => start <= at).length });
    const onPage = (page) => draw((own.page = page));
    replace(box, number == null ? el("p", { class: "note" }, ABSENT) : explanation(data.explanations[number], own, { page: own.page, onPage }));
  }

  // Without the app behind it, nothing else hears of a new selection or tab.
  view.host = {
    send() {
      box.hidden = view.state.panel !== "explain";
      if (!box.hidden && (!box.firstChild || own.at !== (view.state.selection?.start ?? data.firstWord))) draw();
    },
    emit() {},
  };
  view.host.send();
  return [trace(data, view), box];
}
