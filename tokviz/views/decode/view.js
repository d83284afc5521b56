// From ids to text: a player for the stream, and the stepper through the decoders.
/** @import { TracePart, TraceView } from "../trace/types" */
/** @import { ViewPayload } from "./types" */
import { choice, pager } from "../browser/controls.js";
import { el, number } from "../browser/dom.js";
import { visible } from "../elements/text.js";
import { stepper } from "../trace/stepper.js";
import { streamPlayer } from "./stream.js";

/** @param {ViewPayload} data @param {TraceView} view */
function decoderSteps(data, view) {
  const part = /** @type {TracePart} */ ({ stages: data.stages, tokens: [], page: 0 });
  return stepper(data.steps, { part, view, onSelect() {}, onDraw() {} });
}

/** @param {ViewPayload} data @param {TraceView} view */
function stream(data, view) {
  const place = `Ids ${number(data.first + 1)}–${number(data.first + data.rows.length)} of ${number(data.total)}`;
  const pages = view.live
    ? pager(data.page, data.pages, place, (page) => view.send({ page }))
    : data.pages > 1 && el("p", { class: "muted" }, place);
  const { node, controls } = streamPlayer(data);
  return { node: [node, pages], controls };
}

/** @param {ViewPayload} data @param {TraceView} view */
export function render(data, view) {
  const shown = view.state.show === "steps" ? "steps" : "stream";
  /** @param {string} show */
  function choose(show) {
    view.keep({ show });
    view.redraw();
  }
  const { node, controls } = shown === "steps" ? decoderSteps(data, view) : stream(data, view);
  const tabs = choice("How to show decoding", { stream: "Id by id", steps: "Decoder steps" }, shown, choose);
  return el(
    "div",
    { class: "decode" },
    data.text != null && el("p", { class: "decode-text mono", dir: "auto" }, visible(data.text)),
    data.notice && el("p", { class: "note" }, data.notice),
    el("div", { class: "bar" }, tabs, controls),
    node,
  );
}
