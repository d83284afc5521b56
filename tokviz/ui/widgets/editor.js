// The live editor: a textarea that sends its text to the server while the user types.
/** @import { ServerState } from "./editor_sync.js" */
import { addInput } from "../../views/browser/inputs.js";
import { liveTyping } from "../live/typing.js";
import { TextSync, difference } from "./editor_sync.js";
import { countCodePoints, fromEscapes, toEscapes } from "./editor_text.js";

/**
 * @typedef {{ name: string, label: string, hint: string, rows: number, examples: [string, string][], limit: number }} Settings
 * @typedef {{ selector: string, attribute: string, busy: string[], downloads: string }} RunState See streamlit_compat.py.
 * @typedef {ServerState & Settings & { runState: RunState }} EditorData What editor.py sends.
 * @typedef {(name: string, message: object) => void} Post
 * @typedef {{ parentElement: ShadowRoot, data: EditorData, setStateValue: Post }} EditorComponent
 */

// Above this many characters, the box no longer grows with its content.
const LONG_TEXT = 5000;
// An edit of more characters than this is not typing, so the page does not wait for a pause after it.
const LARGE_EDIT = 16;

export class Editor {
  sync = new TextSync();
  escapes = false;
  /** @type {number | null} */
  timer = null;
  sentAt = 0;
  isShown = true;

  /** @param {ShadowRoot} root @param {RunState} runState */
  constructor(root, runState) {
    this.find = (/** @type {string} */ selector) => root.querySelector(selector);
    this.area = /** @type {HTMLTextAreaElement} */ (this.find("textarea"));
    this.examples = /** @type {HTMLSelectElement} */ (this.find("select"));
    this.runState = runState;
    this.app = document.querySelector(runState.selector);
    this.typing = liveTyping(runState.downloads);
    this.watcher = new MutationObserver(() => this.sendWhenIdle());
    this.listen();
  }

  get text() {
    return this.sync.text;
  }

  get isRunning() {
    return this.runState.busy.includes(this.app?.getAttribute(this.runState.attribute));
  }

  /** How long the server may take to answer an edit. */
  get patienceMs() {
    return 1500 + this.text.length / 200;
  }

  listen() {
    const { area } = this;
    area.oninput = (event) => /** @type {InputEvent} */ (event).isComposing || this.read();
    area.addEventListener("compositionend", () => this.read());
    area.onpaste = (event) => this.paste(event);
    area.onfocus = () => this.typing.connect();
    area.onblur = () => this.leave();
    this.find(".escapes").onclick = () => this.show(!this.escapes);
    const chooser = /** @type {HTMLInputElement} */ (this.find("input"));
    this.find(".open").onclick = () => chooser.click();
    chooser.onchange = () => this.open(chooser.files[0]).finally(() => (chooser.value = ""));
    this.examples.onchange = () => {
      this.replace(this.data.examples[this.examples.selectedIndex - 1][1]);
      this.examples.selectedIndex = 0;
    };
    if (this.app) this.watcher.observe(this.app, { attributeFilter: [this.runState.attribute] });
  }

  close() {
    this.watcher.disconnect();
    clearTimeout(this.timer);
    this.isShown = false;
    this.typing.refresh();
  }

  /** @param {EditorData} data @param {Post} post */
  update(data, post) {
    const before = this.data;
    this.data = data;
    this.post = post;
    const read = () => (this.sync.edited ? this.text : undefined);
    addInput({ kind: "editors", key: data.name, node: this.area, read });
    this.describe(before);
    const inherits = !before && this.inherit();
    if (this.sync.receive(data) || inherits) this.show(this.escapes);
    else if (this.text === null) post("edit", this.sync.requestMessage());
    this.area.readOnly = this.text === null;
    this.sendWhenIdle();
  }

  /** Take the place of the last editor of this name. Return whether that one had keys that are still to send. */
  inherit() {
    const { name, session, revision } = this.data;
    const sync = this.typing.editors.get(name)?.sync;
    this.typing.editors.set(name, this);
    if (!sync?.edited || sync.isSettled) return false;
    if (sync.server.session !== session || sync.server.revision !== revision) return false;
    this.sync = sync;
    sync.sendAgain();
    return true;
  }

  /** @param {EditorData | undefined} before */
  describe(before) {
    const { label, hint, rows, examples } = this.data;
    this.find("label").textContent = label;
    this.find(".hint").textContent = this.find(".hint").title = hint;
    this.area.setAttribute("aria-label", label);
    this.area.style.setProperty("--rows", String(rows));
    if (JSON.stringify(before?.examples) === JSON.stringify(examples)) return;
    const titles = ["Examples", ...examples.map(([title]) => title)];
    this.examples.replaceChildren(...titles.map((title) => new Option(title)));
    this.examples.options[0].hidden = true;
    this.examples.hidden = examples.length === 0;
  }

  /**
   * Put the text in the box. A textarea turns CR into LF, so a text with a CR is always shown with escapes.
   * @param {boolean} escapes
   */
  show(escapes) {
    const forced = !escapes && this.text.includes("\r");
    this.setEscapes(escapes || forced);
    this.measure();
    this.area.value = this.escapes ? toEscapes(this.text) : this.text;
    this.note(forced ? "Escapes are on, because the text has carriage returns (\\r)." : "");
  }

  /** @param {boolean} on */
  setEscapes(on) {
    this.escapes = on;
    this.find(".escapes").setAttribute("aria-pressed", String(on));
  }

  measure() {
    const count = countCodePoints(this.text);
    this.find(".count").textContent = `${count.toLocaleString("en")} character${count === 1 ? "" : "s"}`;
    this.area.classList.toggle("long", count > LONG_TEXT);
    // With "auto", the browser takes three times as long to lay out 1 MB.
    const direction = count > LONG_TEXT ? "ltr" : "auto";
    if (this.area.dir !== direction) this.area.dir = direction;
  }

  /** @param {string} message */
  note(message, problem = false) {
    this.find(".note").textContent = message;
    this.find(".note").classList.toggle("problem", problem);
  }

  /** @param {string} text */
  fits(text) {
    const { limit } = this.data;
    if (text.length <= limit || countCodePoints(text) <= limit) return true;
    this.refuse(`That makes ${countCodePoints(text).toLocaleString("en")} characters`);
    return false;
  }

  /** @param {string} reason */
  refuse(reason) {
    const limit = this.data.limit.toLocaleString("en");
    this.note(`${reason}; the app's limit is ${limit}. Use a part of it, or the command line.`, true);
  }

  read() {
    const text = this.escapes ? fromEscapes(this.area.value) : this.area.value;
    if (!this.fits(text)) {
      this.area.value = this.escapes ? toEscapes(this.text) : this.text;
      return;
    }
    this.edit(text);
    this.note("");
    this.measure();
  }

  /** Record a change that the user made, and start to show its result. @param {string} text */
  edit(text) {
    const { head, tail } = difference([this.text], text);
    const size = Math.max(text.length, this.text.length) - head - tail;
    this.sync.edit(text);
    this.typing.edit(this, size > LARGE_EDIT);
  }

  /** Set the whole text. Unless the user pasted it, the server offers Undo. @param {string} text */
  replace(text, isPaste = false) {
    if (!this.fits(text)) return false;
    if (isPaste) this.edit(text);
    else this.sync.replace(text);
    this.show(this.escapes);
    if (!isPaste) this.send();
    return true;
  }

  /**
   * Handle a paste that is long or has carriage returns. Only this event still has the carriage returns, and
   * only here can a text over the limit be refused before the browser lays it out.
   * @param {ClipboardEvent} event
   */
  paste(event) {
    const pasted = event.clipboardData.getData("text/plain");
    if (!pasted.includes("\r") && pasted.length < LONG_TEXT) return;
    event.preventDefault();
    const { value, selectionStart, selectionEnd } = this.area;
    const read = this.escapes ? fromEscapes : String;
    const start = read(value.slice(0, selectionStart) + pasted);
    if (!this.replace(start + read(value.slice(selectionEnd)), true)) return;
    const caret = (this.escapes ? toEscapes(start) : start).length;
    this.area.setSelectionRange(caret, caret);
  }

  /** @param {File} file */
  async open(file) {
    if (file.size > 4 * this.data.limit) return this.refuse(`${file.name} has too many characters`);
    let text;
    try {
      text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(await file.arrayBuffer());
    } catch {
      return this.note(`${file.name} is not UTF-8 text. Save it as UTF-8 and open it again.`, true);
    }
    if (!this.replace(text)) return;
    if (text.includes("\0")) {
      // UTF-16 without a byte order mark can pass for UTF-8.
      this.show(true);
      this.note(
        `${file.name} has NUL characters (\\u0000). If it is UTF-16, save it as UTF-8 and open it again.`,
        true,
      );
    } else if (text.startsWith("\ufeff")) {
      this.note(
        `${file.name} starts with a byte order mark (\\ufeff). It is kept, as tokenizers see it too.`,
      );
    }
  }

  /** Send now if the server is idle. Otherwise collect keystrokes, and interrupt the server after a delay. */
  sendWhenIdle() {
    this.typing.refresh();
    if (!this.sync.unsent || this.typing.waitingSince !== null) return;
    if (this.sync.confirmed && !this.isRunning) this.send();
    else this.timer ??= setTimeout(() => this.send(), this.patienceMs);
  }

  /** Send the text as the user turns to something else, which may need it or may leave the page. */
  leave() {
    this.send({ left: true });
  }

  send(extra = {}) {
    clearTimeout(this.timer);
    this.timer = null;
    if (!this.sync.unsent) return;
    this.sentAt = performance.now();
    this.post("edit", { ...this.sync.editMessage(), ...extra });
    this.typing.refresh();
  }
}

/**
 * Create or update the editor, and return its clean-up function. Streamlit calls this whenever it has new data.
 * @param {EditorComponent} component
 */
export const mountEditor = (component) => mountAs(Editor, component);

/** Like `mountEditor`, for a subclass. @param {typeof Editor} Kind @param {EditorComponent} component */
export function mountAs(Kind, { parentElement, data, setStateValue }) {
  const area = /** @type {HTMLElement & { editor?: Editor }} */ (parentElement.querySelector("#text"));
  area.editor ??= new Kind(parentElement, data.runState);
  area.editor.update(data, setStateValue);
  return () => area.editor.close();
}
