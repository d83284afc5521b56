// The buttons and the pager that all views share.
/** @import { Attributes } from "./types" */
import { el } from "./dom.js";

/** @param {string} label @param {() => unknown} onclick @param {Attributes} [attributes] */
export function button(label, onclick, attributes) {
  return el(
    "button",
    { type: "button", class: "button", "data-focus": label, onclick, ...attributes },
    label,
  );
}

/**
 * Return a row of joined buttons, of which one is pressed. `options` maps each value to its label.
 * @param {string} label @param {Record<string, string>} options @param {string} chosen
 * @param {(value: string) => void} onChoose
 */
export function choice(label, options, chosen, onChoose) {
  const buttons = Object.entries(options).map(([value, text]) =>
    button(text, () => onChoose(value), { "aria-pressed": String(value === chosen) }),
  );
  return el("span", { class: "choice", role: "group", "aria-label": label }, buttons);
}

/**
 * Return a previous button, a slider and a next button, or null if there is only one page.
 * @param {number} page @param {number} pages @param {string} label @param {(page: number) => void} onGo
 */
export function pager(page, pages, label, onGo) {
  if (pages < 2) return null;
  /** @param {string} text @param {string} name @param {number} to */
  const step = (text, name, to) =>
    button(text, () => to >= 0 && to < pages && onGo(to), {
      "aria-label": name,
      "aria-disabled": String(to < 0 || to >= pages),
    });
  /** @type {HTMLInputElement} */
  const slider = el("input", {
    type: "range",
    min: 1,
    max: pages,
    value: page + 1,
    "aria-label": "Part of the text",
    "data-focus": "pager",
    onchange: () => onGo(Number(slider.value) - 1),
  });
  const [back, forward] = [step("‹", "Previous part", page - 1), step("›", "Next part", page + 1)];
  return el("div", { class: "pager" }, back, slider, forward, el("span", { class: "muted" }, label));
}
