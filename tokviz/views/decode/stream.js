// Plays ids as a stream: what each id emits, what is held back, and what the id gives alone.
/** @import { StreamRow, ViewPayload } from "./types" */
import { el, number } from "../browser/dom.js";
import { replace } from "../browser/redraw.js";
import { player } from "../elements/player.js";
import { isolated, visible } from "../elements/text.js";
import { tokenChip } from "../elements/token_chip.js";

const HEADINGS = ["Token", "The stream emits", "Bytes held back", "Decoded alone", "What goes wrong"];

/** @param {string} text */
const shown = (text) => (text ? isolated(text, { class: "mono" }) : el("i", { class: "muted" }, "nothing"));

/** @param {StreamRow} row @param {number} index @param {StreamRow[]} rows */
function tableRow(row, index, rows) {
  const isRepeat = row.problem === rows[index - 1]?.problem;
  const why = row.token.kind === "missing" ? "No token has this id, so it is dropped." : row.problem;
  return el(
    "tr",
    { class: why && "wrong" },
    el("td", {}, tokenChip(row.token, { stored: true, colour: index })),
    el("td", {}, shown(row.emitted)),
    el("td", { class: "mono held" }, row.held),
    el("td", { class: row.problem && "alone" }, shown(row.alone)),
    el("td", { class: "why" }, why && ["⚠ ", row.problem && isRepeat ? "The same as above." : why]),
  );
}

/**
 * Return the text of the first `count` rows, with the newest part and the wrong parts marked.
 * @param {StreamRow[]} rows @param {number} count @param {"emitted" | "alone"} field
 */
function soFar(rows, count, field) {
  return rows.slice(0, count).map((row, index) => {
    const isWrong = field === "alone" && row.problem;
    const kind = isWrong ? "wrong" : index === count - 1 && count < rows.length ? "newest" : null;
    return el("span", { class: kind }, visible(row[field]));
  });
}

/**
 * Scroll a row to the middle of its box, where the table's sticky heading cannot cover it.
 * @param {HTMLElement} row @param {HTMLElement} box
 */
function centre(row, box) {
  box.scrollTop = row.offsetTop - (box.clientHeight - row.offsetHeight) / 2;
}

/**
 * Return the stream's `node`, and the `controls` that play it.
 * @param {ViewPayload} data
 */
export function streamPlayer({ rows, first, total, verdict }) {
  const lines = rows.map(tableRow);
  /** @param {string} label */
  const box = (label) =>
    el("div", { class: "mono", dir: "auto", tabindex: 0, role: "group", "aria-label": label });
  const [streamed, alone] = [box("The stream"), box("Each id alone")];
  const headings = HEADINGS.map((heading) => el("th", { scope: "col" }, heading));
  const kind = rows.some((row) => row.held) ? null : "holds-nothing";
  const table = el("table", { class: kind }, el("thead", {}, el("tr", {}, headings)), el("tbody", {}, lines));

  /** @param {number} count */
  function onStep(count) {
    lines.forEach((line, index) => {
      line.classList.toggle("waiting", index >= count);
      line.classList.toggle("current", index === count - 1 && count < rows.length);
    });
    replace(streamed, soFar(rows, count, "emitted"));
    replace(alone, soFar(rows, count, "alone"));
    if (table.isConnected) centre(lines[Math.max(count - 1, 0)], table.parentElement);
    return `${number(first + count)} of ${number(total)} ids have arrived`;
  }

  const controls = player({
    last: rows.length,
    start: rows.length,
    noun: "Ids that have arrived",
    onStep,
  }).node;
  const node = el(
    "div",
    { class: "stream" },
    el(
      "div",
      { class: "stream-texts" },
      el("b", {}, "The stream"),
      streamed,
      el("b", {}, "Each id alone"),
      alone,
    ),
    verdict && el("p", { class: "stream-verdict" }, verdict),
    el(
      "div",
      {
        class: "stream-table",
        tabindex: 0,
        role: "group",
        "aria-label": "Ids in order",
        "data-scroll": "stream",
      },
      table,
    ),
  );
  return { node, controls };
}
