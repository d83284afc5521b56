// Back, forward and play over steps 0 to `last`, all in the browser.
import { button, el } from "../core/core.js";

const PAUSE_MS = 1300;

// `onStep(step)` draws a step and returns its caption. The result has `node`, and `go(step)` to jump.
export function player({ last, start = 0, noun, pause = PAUSE_MS, onStep }) {
  let [step, timer] = [start, null];
  const caption = el("span", { class: "caption", "aria-live": "polite" });
  const slider = el("input", { type: "range", min: 0, max: last, "aria-label": noun, "data-focus": noun, oninput: () => go(+slider.value) });
  const control = (label, name, to) => button(label, () => go(to()), { "aria-label": name, title: name });
  const [first, back] = [control("«", "To the start", () => 0), control("‹", "Back", () => step - 1)];
  const [forward, end] = [control("›", "Forward", () => step + 1), control("»", "To the end", () => last)];
  const play = button("Play", () => (timer ? stop() : run()), { class: "button play", disabled: last === 0 });

  function show(to) {
    step = Math.max(0, Math.min(last, to));
    slider.value = step;
    for (const node of [first, back]) node.setAttribute("aria-disabled", String(step === 0));
    for (const node of [forward, end]) node.setAttribute("aria-disabled", String(step === last));
    caption.textContent = onStep(step);
    slider.setAttribute("aria-valuetext", caption.textContent);
  }

  function stop() {
    timer = clearInterval(timer);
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

  function go(to) {
    stop();
    show(to);
  }

  function onkeydown(event) {
    const move = { ArrowLeft: -1, ArrowRight: 1, PageUp: -1, PageDown: 1 }[event.key];
    if (!move || event.target === slider || event.altKey || event.metaKey) return;
    event.preventDefault();
    go(step + move);
  }

  show(start);
  const buttons = el("span", { class: "choice" }, first, back, play, forward, end);
  return { node: el("div", { class: "player", role: "group", "aria-label": "Player", onkeydown }, buttons, slider, caption), go };
}
