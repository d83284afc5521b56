// What every kind of view stands on: elements, linked hover, keyboard movement, state and paging.

// el("b", { class: "x", onclick }, "text", child). Strings become text nodes, never markup.
// Attributes and children that are null, undefined or false are left out; arrays are flattened.
export function el(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const name in attributes) {
    const value = attributes[name];
    if (value == null || value === false) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value === true ? "" : value);
  }
  for (const child of children.flat(Infinity)) if (child != null && child !== false) node.append(child);
  return node;
}

export const number = (value) => value.toLocaleString("en-US");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

// Tie a node to the source span [start, end). Hovering or focusing it gives the class "lit" to every
// linked node of the view that overlaps it.
export function link(node, start, end) {
  if (start == null) return node;
  node.sourceSpan = [start, Math.max(end, start + 1)];
  node.setAttribute("data-start", start);
  return node;
}

// Give `name` to the linked nodes under `root` that overlap `span`, and take it from the rest.
export function markSpan(root, span, name) {
  const marked = [];
  for (const node of root.querySelectorAll(span ? "[data-start]" : `.${name}`)) {
    const on = Boolean(span) && node.sourceSpan[0] < span[1] && span[0] < node.sourceSpan[1];
    node.classList.toggle(name, on);
    if (on) marked.push(node);
  }
  return marked;
}

// Scroll the nearest [data-scroll] box, and never the page, until `node` shows.
export function reveal(node) {
  const box = node.closest("[data-scroll]");
  if (!box) return;
  const [inner, outer] = [node.getBoundingClientRect(), box.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) {
    box.scrollTop += inner.top - outer.top - Math.max(0, (outer.height - inner.height) / 2);
  }
}

function linkHover(root) {
  let current = null;
  const light = (target) => {
    const node = target?.closest("[data-start]") ?? null;
    if (node === current) return;
    current = node;
    const seen = new Set([node?.closest("[data-scroll]")]);
    for (const lit of markSpan(root, node?.sourceSpan, "lit")) {
      const box = lit.closest("[data-scroll]");
      if (!seen.has(box)) reveal(lit);
      seen.add(box);
    }
  };
  for (const name of ["pointerover", "focusin"]) root.addEventListener(name, (event) => light(event.target));
  for (const name of ["pointerleave", "focusout"]) root.addEventListener(name, () => light(null));
}

const MOVES = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1, Home: -Infinity, End: Infinity };

// Make the `selector` nodes in `box` one tab stop, with arrow keys, Home and End moving between them.
export function roving(box, selector, onMove) {
  const items = () => [...box.querySelectorAll(selector)];
  const stopAt = (stop) => items().forEach((item) => (item.tabIndex = item === stop ? 0 : -1));
  const chosen = `:is(${selector}):is([aria-selected="true"], :focus)`;
  const reset = () => stopAt(box.querySelector(chosen) ?? box.querySelector(selector));
  reset();
  box.addEventListener("fill", reset);
  box.addEventListener("focusin", ({ target }) => target.matches(selector) && stopAt(target));
  box.addEventListener("keydown", (event) => {
    const all = items();
    const from = all.indexOf(event.target);
    if (!(event.key in MOVES) || from < 0 || event.altKey || event.metaKey) return;
    event.preventDefault();
    const next = all[Math.max(0, Math.min(all.length - 1, from + MOVES[event.key]))];
    next.focus();
    onMove?.(next, event);
  });
  return box;
}

export function button(label, onclick, attributes) {
  return el(
    "button",
    { type: "button", class: "button", "data-focus": label, onclick, ...attributes },
    label,
  );
}

// Joined buttons of which one is pressed. `options` is { value: label }.
export function choice(label, options, chosen, onChoose) {
  const buttons = Object.entries(options).map(([value, text]) =>
    button(text, () => onChoose(value), { "aria-pressed": String(value === chosen) }),
  );
  return el("span", { class: "choice", role: "group", "aria-label": label }, buttons);
}

// Previous, a slider and next for `pages` pages, or null if there is only one.
export function pager(page, pages, label, onGo) {
  if (pages < 2) return null;
  const step = (text, name, to) =>
    button(text, () => to >= 0 && to < pages && onGo(to), {
      "aria-label": name,
      "aria-disabled": String(to < 0 || to >= pages),
    });
  const slider = el("input", {
    type: "range",
    min: 1,
    max: pages,
    value: page + 1,
    "aria-label": "Part of the text",
    "data-focus": "pager",
    onchange: () => onGo(slider.value - 1),
  });
  const [back, forward] = [step("‹", "Previous part", page - 1), step("›", "Next part", page + 1)];
  return el("div", { class: "pager" }, back, slider, forward, el("span", { class: "muted" }, label));
}

// Long enough for a typist's next key to come first.
export const PAUSE_MS = 150;

// A block of a [data-scroll] box, for replace() to fill with `build()`: at once if it is in sight or new,
// and otherwise at the next pause. Drawing only what is in sight is what keeps up with typing.
export function lazyBlock(build) {
  const block = el("div", { class: "block" });
  block.fill = () => {
    block.fill = null;
    block.append(...build());
    block.style.height = "";
    block.dispatchEvent(new Event("fill", { bubbles: true }));
  };
  setTimeout(() => block.isConnected && block.fill?.(), PAUSE_MS);
  return block;
}

function measure(box) {
  return {
    top: box.scrollTop,
    height: box.clientHeight,
    blocks: [...box.querySelectorAll(".block")].map((b) => b.offsetHeight),
  };
}

function restore(box, { top = 0, height = 0, blocks = [] } = {}) {
  let y = 0;
  box.querySelectorAll(".block").forEach((block, i) => {
    const unseen = blocks[i] && (y > top + height || y + blocks[i] < top);
    if (!unseen) block.fill?.();
    else if (block.fill) block.style.height = `${blocks[i]}px`;
    y += blocks[i] ?? 0;
  });
  if (top) box.scrollTop = top;
}

// Replace the children of `box`. Nodes with the same data-focus or data-scroll keep focus and position,
// and a child that is given again is left where it is.
export function replace(box, ...children) {
  const focused = box.getRootNode().activeElement;
  const focus = box.contains(focused) ? focused.dataset.focus : undefined;
  const scrollers = () => [...box.querySelectorAll("[data-scroll]")];
  const places = new Map(scrollers().map((node) => [node.dataset.scroll, measure(node)]));
  const wanted = children.flat(Infinity).filter(Boolean);
  for (const child of [...box.childNodes]) if (!wanted.includes(child)) child.remove();
  let next = box.firstChild;
  for (const child of wanted) {
    if (child === next) next = next.nextSibling;
    else if (next) next.before(child);
    else box.append(child);
  }
  for (const node of scrollers()) restore(node, places.get(node.dataset.scroll));
  if (focus) box.querySelector(`[data-focus="${CSS.escape(focus)}"]`)?.focus({ preventScroll: true });
}

// In a view with the class "cards", a token with no action of its own leads to its card in the app.
function leadToCards(view) {
  const open = ({ target }) => {
    const chip = target.closest(".cards span.token:not(.missing)");
    if (chip?.token?.id != null) view.openCard(chip.token, chip.closest("[data-side]")?.dataset.side);
  };
  view.root.addEventListener("click", open);
  view.root.addEventListener("keydown", (event) => event.key === "Enter" && open(event));
}

// One view on a page. `host` is how the app is reached; files and notebooks have none.
export function createView(parent, render, host) {
  const root = parent.appendChild(el("div", { class: host ? "tokviz" : "tokviz standalone" }));
  let unsent = false;
  const view = {
    root,
    host,
    live: Boolean(host),
    data: null,
    state: {},
    keep(changes) {
      Object.assign(view.state, changes);
      unsent = true;
    },
    send(changes) {
      Object.assign(view.state, changes);
      unsent = false;
      view.host?.send({ ...view.state });
    },
    emit(name, value) {
      if (unsent) view.send();
      view.host?.emit({ name, value });
    },
    openCard: ({ id }, side = "a") => view.emit("open_token", { id, side }),
    redraw() {
      replace(root, render(view.data, view));
      view.afterDraw?.();
    },
  };
  linkHover(root);
  leadToCards(view);
  // Whatever reads the state is outside the view, so it is soon enough to send it when the focus leaves.
  root.addEventListener("focusout", () =>
    setTimeout(() => unsent && root.isConnected && !root.matches(":focus-within") && view.send()),
  );
  return view;
}

// The entry point in a file or a notebook.
export function mountStandalone(element, render, css, data) {
  const shadow = element.attachShadow({ mode: "open" });
  shadow.append(el("style", {}, css));
  const view = createView(shadow, render, null);
  // JupyterLab takes arrow keys and Enter for moving between its cells. It keeps its chords: save, and run.
  const claimKey = ({ ctrlKey, metaKey, shiftKey, key }) =>
    element.toggleAttribute("data-lm-suppress-shortcuts", !(ctrlKey || metaKey || (shiftKey && key === "Enter")));
  element.addEventListener("focusin", () => addEventListener("keydown", claimKey, true));
  element.addEventListener("focusout", () => removeEventListener("keydown", claimKey, true));
  view.data = data;
  view.redraw();
}

// The entry point in the app, which calls it again whenever it has new data.
export function mountInApp({ parentElement, data, setStateValue, setTriggerValue }, render) {
  const host = {
    send: (state) => setStateValue("state", { state, revision: data.revision }),
    emit: (event) => setTriggerValue("event", event),
  };
  const view = (parentElement.tokvizView ??= createView(parentElement, render, host));
  view.host = host;
  view.root.classList.toggle("cards", data.cards);
  if (view.revision === data.revision && view.json === data.json) return;
  // Only what Python has changed since is taken over: the reader may have made a choice in the meantime.
  for (const [name, value] of Object.entries(data.state)) {
    if (view.revision === undefined || data.changedAt[name] > view.revision) view.state[name] = value;
  }
  Object.assign(view, { revision: data.revision, json: data.json, data: JSON.parse(data.json) });
  view.redraw();
}
