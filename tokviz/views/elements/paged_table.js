// The parts of a long table that the app sends one page at a time: its box, rows, pager and filters.
/** @import { Attributes, Child, View } from "../browser/types" */
/** @import { ChipOptions, TablePage, TableView, Token } from "./types" */
import { tokenChip } from "./token_chip.js";
import { button, pager } from "../browser/controls.js";
import { el, number } from "../browser/dom.js";
import { roving } from "../browser/keyboard.js";
import { reveal } from "../browser/redraw.js";

/**
 * Return a chip for use outside a strip. It sets its own direction, so an Arabic word starts on the right.
 * @param {Token} token @param {ChipOptions} [options]
 */
export const loneChip = (token, options = { ids: false, echo: true }) =>
  el("bdi", {}, tokenChip(token, options));

/** @param {{ filters: Record<string, string> }} data @param {View} view */
export function filterButtons(data, view) {
  return Object.entries(data.filters).map(([name, label]) =>
    button(`${label} ✕`, () => view.emit("drop", name), {
      "aria-pressed": "true",
      "aria-label": `Drop the filter ${label}`,
    }),
  );
}

/**
 * Return a table row. In the app, a click, Enter or Space calls `onOpen`.
 * @param {View} view @param {Attributes} attributes @param {Child} cells
 * @param {(() => void) | null} onOpen
 */
export function row(view, attributes, cells, onOpen) {
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    if (event.target !== node || !["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    onOpen();
  };
  const node = el(
    "tr",
    view.live && onOpen ? { ...attributes, class: "opens", onclick: onOpen, onkeydown } : attributes,
    cells,
  );
  return node;
}

/**
 * Return the scrolling box with the table. `empty` is shown if there are no rows.
 * @param {TablePage} data @param {TableView} view @param {string} label @param {Child} head
 * @param {HTMLElement[]} rows @param {string} empty
 */
export function rowsBox(data, view, label, head, rows, empty) {
  const table = el(
    "table",
    { "aria-label": label },
    el("thead", {}, el("tr", {}, head)),
    el("tbody", {}, rows),
  );
  // A new search or page scrolls back to the top. Picking a token does not.
  const scroll = `${data.page} ${data.search}`;
  const box = el(
    "div",
    { class: "rows card", "data-scroll": scroll },
    table,
    !rows.length && el("p", { class: "empty muted" }, empty),
  );
  view.afterDraw = () => {
    const chosen = box.querySelector('[aria-selected="true"]');
    if (chosen && view.revealed !== `${scroll} ${data.selected}`) reveal(chosen);
    view.revealed = `${scroll} ${data.selected}`;
  };
  return roving(box, "tr.opens");
}

/** @param {TablePage} data @param {View} view */
export function rowsPager(data, view) {
  const label = `${number(data.first + 1)}–${number(data.first + data.rows.length)}`;
  if (!view.live)
    return data.pages > 1 && el("span", { class: "muted end" }, `Only rows ${label} are included here.`);
  const node = pager(data.page, data.pages, label, (page) => view.emit("page", page));
  node?.classList.add("end");
  node?.querySelector("input").setAttribute("aria-label", "Part of the table");
  return node;
}
