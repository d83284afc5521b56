// Redraws the page's live view at each key, and makes the editors wait for a pause before they tell Streamlit.
/** @import { Editor } from "../widgets/editor.js" */
import { livePage } from "../../views/browser/live_page.js";
import { DIM_MS } from "../../views/browser/redraw.js";
import { Connection } from "./connection.js";
import { holdExports } from "./exports.js";

// A busy server gets longer pauses: twice the time that the page last took to catch up, within these bounds.
const SHORTEST_PAUSE_MS = 600;
const LONGEST_PAUSE_MS = 3000;
// The browser saves only what Streamlit has, so Streamlit gets the text this often even without a pause.
// While answers are slow, the server may be crowded, and the wait is longer.
const LONGEST_WAIT_MS = { quick: 30_000, slow: 120_000 };
const SLOW_ANSWER_MS = 30;
/** The class of the page while it is older than an editor's text. streamlit_compat.css dims the old parts. */
const BEHIND = "tv-behind";

class LiveTyping {
  /** @type {Map<string, Editor>} The latest editor of each name. It may have left the page. */
  editors = new Map();
  connection = new Connection();
  /** @type {number | null} When the editors began to wait for a pause, or null if they do not wait. */
  waitingSince = null;
  /** @type {number | undefined} */
  pauseTimer;
  /** @type {number | undefined} */
  dimTimer;
  /** Whether the latest edit was a paste or the like. No key is likely to follow it. */
  wasLarge = false;
  isAsking = false;
  hasNewKeys = false;
  isBehind = false;
  catchUpMs = 0;

  /** @param {string} downloads The selector of Streamlit's download buttons. */
  constructor(downloads) {
    this.repeatExport = holdExports(`${downloads}, [data-exports]`, () => this.isBehind);
    livePage().isCurrent = () =>
      this.followed.every(({ data, sync }) => sync.isCoveredBy(livePage().view.route.editors[data.name]));
    livePage().connect = () => this.connect();
    // On a touch screen, the editor keeps the focus until the click.
    addEventListener("touchstart", () => this.release(), { capture: true, passive: true });
  }

  get shown() {
    return [...this.editors.values()].filter((editor) => editor.isShown && editor.text !== null);
  }

  /** The editors that the live view follows. */
  get followed() {
    return this.shown.filter(({ data }) => data.name in livePage().view.route.editors);
  }

  /** Return whether the page has a live view, and its route is connected. */
  connect() {
    const { view } = livePage();
    return Boolean(view?.root.isConnected) && this.connection.reach(view.route.address);
  }

  /** Handle an edit that the user made. @param {Editor} editor @param {boolean} isLarge */
  edit(editor, isLarge) {
    if (!this.connect() || !this.followed.includes(editor)) return this.release();
    clearTimeout(this.pauseTimer);
    this.waitingSince ??= performance.now();
    this.wasLarge = isLarge;
    this.hasNewKeys = true;
    if (!this.isAsking) this.redraw();
    this.refresh();
  }

  /** Redraw the view until it has every key. Keys that come during one request go together in the next. */
  async redraw() {
    this.isAsking = true;
    let isDrawn = false;
    try {
      do {
        this.hasNewKeys = false;
        const askedAt = performance.now();
        isDrawn = await this.redrawOnce();
        const longest = LONGEST_WAIT_MS[performance.now() - askedAt > SLOW_ANSWER_MS ? "slow" : "quick"];
        if (askedAt - (this.waitingSince ?? Infinity) > longest) this.release();
      } while (isDrawn && this.hasNewKeys);
    } finally {
      this.isAsking = false;
      const pause = Math.min(Math.max(2 * this.catchUpMs, SHORTEST_PAUSE_MS), LONGEST_PAUSE_MS);
      if (isDrawn) this.pauseTimer = setTimeout(() => this.release(), this.wasLarge ? 50 : pause);
      else this.release();
    }
  }

  /** Ask for the view of the current texts, and draw it. Return false if the route gave none. */
  async redrawOnce() {
    const { view } = livePage();
    const editors = this.followed.filter(({ sync }) => sync.edited);
    if (!editors.some(({ sync }) => sync.unsent)) return true;
    const edits = editors.map(({ data, sync }) => [data.name, sync.previewMessage()]);
    const message = JSON.stringify(Object.fromEntries(edits));
    const patience = Math.max(...editors.map((editor) => editor.patienceMs));
    const canAsk = message.length <= view.route.limit && this.connect();
    const json = canAsk ? await this.connection.ask(message, patience) : "";
    // An answer is late if Streamlit has confirmed the same text or a newer one, or has replaced the text.
    if (json && editors.some(({ sync }) => sync.isAhead)) view.preview(json);
    return json !== "";
  }

  /** Stop waiting for a pause. */
  release() {
    clearTimeout(this.pauseTimer);
    this.waitingSince = null;
    for (const editor of this.shown) editor.sendWhenIdle();
    this.refresh();
  }

  /** Mark the page as behind from an edit until the end of the run that has that edit. */
  refresh() {
    if (livePage().view?.root.isConnected) livePage().view.catchUp();
    const isBehind = this.shown.some(({ sync, isRunning }) => !sync.isSettled || (this.isBehind && isRunning));
    if (isBehind === this.isBehind) return;
    this.isBehind = isBehind;
    clearTimeout(this.dimTimer);
    if (isBehind) this.dimTimer = setTimeout(() => document.documentElement.classList.add(BEHIND), DIM_MS);
    else document.documentElement.classList.remove(BEHIND);
    if (isBehind) return;
    this.catchUpMs = performance.now() - Math.max(...this.shown.map((editor) => editor.sentAt), 0);
    // Streamlit calls a component's script shortly after it has drawn the page.
    setTimeout(() => this.repeatExport(), 100);
  }
}

/** Return the object that all editors share. @param {string} downloads */
export function liveTyping(downloads) {
  // Each kind of editor has its own copy of this module, so the object must be on the window.
  const page = /** @type {typeof globalThis & { tokvizTyping?: LiveTyping }} */ (globalThis);
  page.tokvizTyping ??= new LiveTyping(downloads);
  return page.tokvizTyping;
}
