// Starts a view in the app, a notebook or an exported file. Every bundle contains this file and mount.css.
/** @import { Component, Host, Render, View } from "./types" */
import { el, targetOf } from "./dom.js";
import { linkHover } from "./hover.js";
import { addInput } from "./inputs.js";
import { livePage } from "./live_page.js";
import { fillBlocks, replace } from "./redraw.js";

/**
 * Open a token's card on a click or Enter, if the view has the class "cards" and the token is not a button.
 * @param {View} view
 */
function leadToCards(view) {
  /** @param {Event} event */
  const open = (event) => {
    const chip = targetOf(event).closest(".cards span.token:not(.missing)");
    if (chip?.token?.id != null) view.openCard(chip.token, chip.closest("[data-side]")?.dataset.side);
  };
  view.root.addEventListener("click", open);
  view.root.addEventListener("keydown", (event) => event.key === "Enter" && open(event));
}

/**
 * Add an empty view to `parent`, and return it. Files and notebooks have no `host`.
 * @param {ParentNode} parent @param {Render} render @param {Host | null} host
 */
function createView(parent, render, host) {
  const root = parent.appendChild(el("div", { class: host ? "tokviz" : "tokviz standalone" }));
  let unsent = false;
  /** @type {View} */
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
      root.classList.toggle("preview", Boolean(view.isPreview));
      replace(root, render(view.data, view));
      view.afterDraw?.();
    },
  };
  linkHover(root);
  leadToCards(view);
  root.addEventListener("wheel", () => fillBlocks(root) && view.afterDraw?.(), { passive: true });
  // Only controls outside the view read its state, so it is enough to send the state when the focus leaves.
  root.addEventListener("focusout", () =>
    setTimeout(() => unsent && root.isConnected && !root.matches(":focus-within") && view.send()),
  );
  return view;
}

/**
 * Draw a view in an exported file or a notebook.
 * @param {HTMLElement} element @param {Render} render @param {string} css @param {View["data"]} data
 */
export function mountStandalone(element, render, css, data) {
  const shadow = element.attachShadow({ mode: "open" });
  shadow.append(el("style", {}, css));
  const view = createView(shadow, render, null);
  /**
   * Stop JupyterLab from using arrows and Enter to move between cells. Its save and run shortcuts still work.
   * @param {KeyboardEvent} event
   */
  const claimKey = ({ ctrlKey, metaKey, shiftKey, key }) =>
    element.toggleAttribute(
      "data-lm-suppress-shortcuts",
      !(ctrlKey || metaKey || (shiftKey && key === "Enter")),
    );
  element.addEventListener("focusin", () => addEventListener("keydown", claimKey, true));
  element.addEventListener("focusout", () => removeEventListener("keydown", claimKey, true));
  view.data = data;
  view.redraw();
}

/**
 * Draw a view in the app. Streamlit calls this again whenever bridge.py sends new data.
 * @param {Component} component @param {Render} render
 */
export function mountInApp({ parentElement, data, setStateValue, setTriggerValue }, render) {
  /** @type {Host} */
  const host = {
    send: (state) => setStateValue("state", { state, revision: view.revision }),
    emit: (event) => setTriggerValue("event", event),
  };
  parentElement.tokvizView ??= createView(parentElement, render, host);
  const view = parentElement.tokvizView;
  view.host = host;
  addInput({ kind: "views", key: data.key, node: view.root, read: () => view.state });
  view.root.classList.toggle("cards", data.cards);
  const page = livePage();
  const catchUp = () => (!view.isPreview || page.isCurrent()) && drawFromApp(view, data);
  if (data.live) {
    page.view = { root: view.root, route: data.live, catchUp, preview: (json) => draw(view, json, true) };
    page.connect();
  }
  catchUp();
}

/** Draw what bridge.py sent, unless it is on screen already. @param {View} view @param {Component["data"]} data */
function drawFromApp(view, data) {
  const before = JSON.stringify(view.state);
  // Take only the entries that Python has changed. The reader may have changed the others in the meantime.
  for (const [name, value] of Object.entries(data.state)) {
    const changed = view.revision === undefined || data.changedAt[name] > view.revision;
    if (changed) Object.assign(view.state, { [name]: value });
  }
  const wasPreview = view.isPreview;
  const isNew = view.revision !== data.revision && (!wasPreview || before !== JSON.stringify(view.state));
  Object.assign(view, { revision: data.revision, isPreview: false });
  if (isNew || view.json !== data.json) draw(view, data.json, false);
  else if (wasPreview) completePreview(view);
}

/** Draw the parts that a preview left for later. @param {View} view */
function completePreview(view) {
  view.root.classList.remove("preview");
  fillBlocks(view.root);
  view.afterDraw?.();
}

/** @param {View} view @param {string} json @param {boolean} isPreview */
function draw(view, json, isPreview) {
  Object.assign(view, { json, isPreview, data: JSON.parse(json) });
  view.redraw();
}
