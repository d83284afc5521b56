// A long table of which the app sends one page: the scrolling box, its pager, and filters to drop.
import { tokenChip } from "./token_chip.js";
import { button, el, number, pager, reveal, roving } from "../core/core.js";

// Outside a strip nothing else sets a chip's direction, and an Arabic word starts on the right.
export const loneChip = (token, options = { ids: false, echo: true }) => el("bdi", {}, tokenChip(token, options));

export function filterButtons(data, view) {
  return Object.entries(data.filters).map(([name, label]) =>
    button(`${label} ✕`, () => view.emit("drop", name), { "aria-pressed": "true", "aria-label": `Drop the filter ${label}` }),
  );
}

// A row that opens something on a click, Enter or Space.
export function row(view, attributes, cells, onOpen) {
  const onkeydown = (event) => {
    if (event.target !== node || !["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    onOpen();
  };
  const node = el("tr", view.live && onOpen ? { ...attributes, class: "opens", onclick: onOpen, onkeydown } : attributes, cells);
  return node;
}

export function rowsBox(data, view, label, head, rows, empty) {
  const table = el("table", { "aria-label": label }, el("thead", {}, el("tr", {}, head)), el("tbody", {}, rows));
  // A new search or page starts at the top; picking a token does not.
  const scroll = `${data.page} ${data.search}`;
  const box = el("div", { class: "rows card", "data-scroll": scroll }, table, !rows.length && el("p", { class: "empty muted" }, empty));
  view.afterDraw = () => {
    const chosen = box.querySelector('[aria-selected="true"]');
    if (chosen && view.revealed !== `${scroll} ${data.selected}`) reveal(chosen);
    view.revealed = `${scroll} ${data.selected}`;
  };
  return roving(box, "tr.opens");
}

export function rowsPager(data, view) {
  const label = `${number(data.first + 1)}–${number(data.first + data.rows.length)}`;
  if (!view.live) return data.pages > 1 && el("span", { class: "muted end" }, `Only rows ${label} are included here.`);
  const node = pager(data.page, data.pages, label, (page) => view.emit("page", page));
  node?.classList.add("end");
  node?.querySelector("input").setAttribute("aria-label", "Part of the table");
  return node;
}
