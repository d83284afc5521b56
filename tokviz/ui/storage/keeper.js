// Saves the workspace in this browser after each run, and sends it back when a new connection starts.
/** @import { Limits, Saved } from "./database.js" */
import { forgetClosedInputs, readInputs } from "../../views/browser/inputs.js";
import { Database } from "./database.js";

/**
 * @typedef {{ selector: string, attribute: string, busy: string[] }} RunState
 * @typedef {Limits & { task: string, app: string, address: string, runState: RunState, maxSnapshotBytes: number }} KeeperData
 * @typedef {{ tab?: string, closed?: boolean, address?: string, inputs?: object }} TabNote
 * What a tab leaves for its next page.
 */

const NOTE = "tokviz-tab";
const LONG_RUN_MS = 1000;
// If the start and the end of a run arrive together, the page never shows that run. So the work is also saved at
// these times after the visitor's last action. The second one allows for a slow connection.
const AFTER_ACTION_MS = [400, 3000];
const ACTIONS = ["click", "pointerup", "keyup", "input", "change", "drop", "focusout"];
const NOT_SAVED = "This browser's storage is full or blocked, so a reload will lose your latest work.";
const FILES_NOT_SAVED = "This browser's storage is full, so a reload will lose your latest files.";
const NOT_RESTORED = "Your saved work could not be sent to the server. Reload the page to try again.";
const NOT_FORGOTTEN = "The saved work could not be deleted. Clear this site's data in the browser's settings.";

/** @returns {null} */
const nothing = () => null;

/** @returns {TabNote} */
function readNote() {
  try {
    return JSON.parse(sessionStorage.getItem(NOTE)) ?? {};
  } catch {
    return {};
  }
}

/** Return whether the note could be stored. @param {TabNote} note */
function writeNote(note) {
  try {
    sessionStorage.setItem(NOTE, JSON.stringify(note));
    return true;
  } catch {
    return false;
  }
}

class Keeper {
  database = new Database();
  otherTabs = new BroadcastChannel("tokviz-forget");
  /** The latest snapshot. It restores the work after a server restart, even if storage is blocked. @type {Saved} */
  latest = null;
  isStored = false;
  isStopped = false;
  isClosed = false;
  /** @type {number[]} */
  timers = [];
  problem = "";
  dismissed = "";
  showProblem = () => {};

  /** @param {RunState} runState */
  constructor({ selector, attribute, busy }) {
    // A duplicated tab gets a copy of the note while the original is still open, so it needs its own id.
    this.note = readNote();
    this.tab = this.note.closed ? this.note.tab : crypto.getRandomValues(new Uint32Array(2)).join("-");
    this.otherTabs.onmessage = () => this.forget();
    addEventListener("pagehide", () => this.leaveNote());
    addEventListener("pageshow", () => (this.isClosed = false));
    const app = document.querySelector(selector);
    const isBusy = () => !app?.hasAttribute(attribute) || busy.includes(app.getAttribute(attribute));
    if (app) new MutationObserver(() => isBusy() || this.save()).observe(app, { attributeFilter: [attribute] });
    setInterval(() => isBusy() && this.save(), LONG_RUN_MS);
    for (const action of ACTIONS) addEventListener(action, () => this.saveSoon(), true);
    document.addEventListener("visibilitychange", () => this.save());
  }

  /** @param {KeeperData} data @param {(name: string, value: string) => void} post */
  async update(data, post) {
    const before = this.data;
    this.data = data;
    if (data.task === "forget" && before?.task !== "forget") {
      this.otherTabs.postMessage(null);
      await this.forget();
    } else if (data.task === "restore") {
      if (before?.address !== data.address) this.restoring = this.restore(Boolean(before));
      await this.restoring;
      post("sent", data.address);
    } else if (before?.task !== data.task) {
      this.save(); // the first run may have ended before this call
    }
  }

  /** Send the saved work to the server. @param {boolean} isReconnection */
  async restore(isReconnection) {
    const inputs = isReconnection ? readInputs() : this.note.inputs;
    const saved = this.latest ?? (await this.database.load(this.note.tab, this.data).catch(nothing));
    const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
    const isOwn = Boolean(this.latest) || saved?.tab === this.note.tab;
    const resumed = isReconnection || (isOwn && navigation?.type !== "navigate");
    this.isStopped = false;
    if (!saved) return;
    // The previous page may have closed before it saved its last change. The server keeps that session briefly.
    const previous = isOwn && !isReconnection ? this.note.address : undefined;
    const { snapshot, files } = (await this.unsaved(previous).catch(nothing)) ?? saved;
    try {
      for (const digest of files) {
        const file = (await this.database.file(digest).catch(nothing)) ?? (await this.get(digest, previous));
        if (file) await this.put(digest, file);
      }
      await this.put("snapshot", JSON.stringify({ snapshot, resumed, ...(isOwn && inputs) }));
    } catch {
      this.isStopped = true; // or the empty workspace would replace the saved work
      this.report(NOT_RESTORED);
    }
  }

  /** Return the work of an earlier session, or null if the server has dropped it. @param {string} [address] */
  async unsaved(address) {
    const body = await this.get("snapshot", address);
    if (!body || body.byteLength > this.data.maxSnapshotBytes) return null;
    const snapshot = new TextDecoder().decode(body);
    return { snapshot, files: /** @type {string[]} */ (JSON.parse(snapshot).files) };
  }

  /** @param {string} name @param {BodyInit} body */
  async put(name, body) {
    const response = await fetch(`${this.data.app}/${this.data.address}/${name}`, { method: "PUT", body });
    if (!response.ok) throw new Error(response.statusText);
  }

  /**
   * Return a session's answer, or null if the server is away or has nothing.
   * @param {string} name @param {string | undefined} address
   */
  async get(name, address) {
    if (!address) return null;
    try {
      const response = await fetch(`${this.data.app}/${address}/${name}`);
      return response.status === 200 ? await response.arrayBuffer() : null;
    } catch {
      return null;
    }
  }

  saveSoon() {
    for (const timer of this.timers) clearTimeout(timer);
    this.timers = AFTER_ACTION_MS.map((delay) => setTimeout(() => this.save(), delay));
  }

  /** Save the workspace. Calls that arrive during a save are combined into one more save. */
  async save() {
    this.isOutdated = true;
    if (this.isSaving) return;
    this.isSaving = true;
    while (this.isOutdated && !this.isStopped && this.data.task === "save") {
      this.isOutdated = false;
      await this.saveOnce().catch(() => this.report(NOT_SAVED));
      // A long text is saved less often, so that saving does not slow down typing.
      await new Promise((resolve) => setTimeout(resolve, (this.latest?.snapshot.length ?? 0) / 1000));
    }
    this.isSaving = false;
  }

  async saveOnce() {
    const forgetInputs = forgetClosedInputs();
    const body = await this.get("snapshot", this.data.address);
    if (!body || this.isStopped) return;
    const snapshot = new TextDecoder().decode(body);
    forgetInputs();
    if (this.isStored && snapshot === this.latest.snapshot) return;
    const { files, problem } = JSON.parse(snapshot);
    const filesChanged = String(files) !== String(this.latest?.files);
    this.latest = { tab: this.tab, time: Date.now(), snapshot, files };
    this.isStored = false;
    if (body.byteLength > this.data.maxSnapshotBytes) {
      const most = this.data.maxSnapshotBytes / 1e6;
      return this.report(`Your texts are over ${most} MB together, so a reload will lose your latest work.`);
    }
    const missing = await this.database.save(this.latest, filesChanged);
    if (this.isClosed) return; // the note of the closing page must stay
    this.note = { tab: this.tab };
    writeNote(this.note);
    if (filesChanged) this.filesFit = true;
    this.isStored = await this.saveFiles(missing);
    this.report(this.filesFit ? problem : FILES_NOT_SAVED);
  }

  /** Return false if a file could not be fetched, so that the next save tries again. @param {string[]} digests */
  async saveFiles(digests) {
    for (const digest of this.filesFit ? digests : []) {
      const data = await this.get(digest, this.data.address);
      if (!data || this.isStopped) return false;
      await this.database.saveFile(digest, data).catch(() => (this.filesFit = false));
    }
    return true;
  }

  /** Record what is on screen as the page closes. Only sessionStorage can still be written at that time. */
  leaveNote() {
    this.isClosed = true;
    const isRestored = this.latest || this.data.task === "save";
    if (this.isStopped || this.note.tab !== this.tab || !isRestored) return;
    const note = { tab: this.tab, closed: true, address: this.data.address };
    if (!writeNote({ ...note, inputs: readInputs() })) writeNote(note);
  }

  async forget() {
    this.isStopped = true;
    writeNote({});
    const canOpen = await this.database.open().then(Boolean, () => false);
    try {
      if (canOpen) await this.database.clear();
      location.replace("./");
    } catch {
      this.report(NOT_FORGOTTEN);
    }
  }

  /** @param {string} problem */
  report(problem) {
    this.problem = problem;
    if (!problem) this.dismissed = "";
    this.showProblem();
  }
}

/**
 * Start or update the page's one keeper. Streamlit calls this whenever it has new data.
 * @param {{ parentElement: ShadowRoot, data: KeeperData, setStateValue: (name: string, value: string) => void }} component
 */
export function mountKeeper({ parentElement, data, setStateValue }) {
  const page = /** @type {Window & { tokvizKeeper?: Keeper }} */ (window);
  page.tokvizKeeper ??= new Keeper(data.runState);
  const keeper = page.tokvizKeeper;
  const box = /** @type {HTMLElement} */ (parentElement.querySelector(".problem"));
  keeper.showProblem = () => {
    box.querySelector("p").textContent = keeper.problem;
    box.hidden = keeper.problem === keeper.dismissed;
  };
  box.querySelector("button").onclick = () => {
    keeper.dismissed = keeper.problem;
    keeper.showProblem();
  };
  keeper.showProblem();
  keeper.update(data, setStateValue);
}
