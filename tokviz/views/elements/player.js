// Back, forward and play buttons for the steps from 0 to `last`. The player never calls Python.
/** @import { PlayerOptions } from "./types" */
import { button } from "../browser/controls.js";
import { el } from "../browser/dom.js";

const PAUSE_MS = 1300;

/**
 * Return the player's `node`, and a function `go(step)` that jumps to a step.
 * @param {PlayerOptions} options
 */
export function player({ last, start = 0, noun, pause = PAUSE_MS, onStep }) {
  let step = start;
  /** @type {number | undefined} */
  let timer;
  const caption = el("span", { class: "caption", "aria-live": "polite" });
  /** @type {HTMLInputElement} */
  const slider = el("input", {
    type: "range",
    min: 0,
    max: last,
    "aria-label": noun,
    "data-focus": noun,
    oninput: () => go(+slider.value),
  });
  /** @param {string} label @param {string} name @param {() => number} to */
  const control = (label, name, to) => button(label, () => go(to()), { "aria-label": name, title: name });
  const [first, back] = [control("«", "To the start", () => 0), control("‹", "Back", () => step - 1)];
  const [forward, end] = [control("›", "Forward", () => step + 1), control("»", "To the end", () => last)];
  const play = button("Play", () => (timer ? stop() : run()), { class: "button play", disabled: last === 0 });

  /** @param {number} to */
  function show(to) {
    step = Math.max(0, Math.min(last, to));
    slider.value = String(step);
    for (const node of [first, back]) node.setAttribute("aria-disabled", String(step === 0));
    for (const node of [forward, end]) node.setAttribute("aria-disabled", String(step === last));
    caption.textContent = onStep(step);
    slider.setAttribute("aria-valuetext", caption.textContent);
  }

  function stop() {
    clearInterval(timer);
    timer = undefined;
    play.textContent = "Play";
  }

  function run() {
    show(step === last ? 0 : step + 1);
    if (step === last) return;
    play.textContent = "Pause";
    timer = setInterval(() => {
      if (play.isConnected) show(step + 1);
      if (step === last || !play.isConnected) stop();
    }, pause);
  }

  /** @param {number} to */
  function go(to) {
    stop();
    show(to);
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const move = { ArrowLeft: -1, ArrowRight: 1, PageUp: -1, PageDown: 1 }[event.key];
    if (!move || event.target === slider || event.altKey || event.metaKey) return;
    event.preventDefault();
    go(step + move);
  }

  show(start);
  const buttons = el("span", { class: "choice" }, first, back, play, forward, end);
  return {
    node: el(
      "div",
      { class: "player", role: "group", "aria-label": "Player", onkeydown },
      buttons,
      slider,
      caption,
    ),
    go,
  };
}
