// The live editor. The browser owns the text, and tells the server "keep this much of the start and of the end,
// and put this between". A message fits every version that the server may hold, so losing one does no harm.

const LONG_TEXT = 5000; // past this the box stops measuring its content
const NAMED = { n: "\n", r: "\r", t: "\t", "\\": "\\" };
const NAMES = { "\r": "\\r", "\t": "\\t", "\\": "\\\\" };
const INVISIBLE = /(?![ \n])[\\\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;
const ESCAPE = /\\(?:([nrt\\])|x([\da-fA-F]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8})|u\{([\da-fA-F]{1,6})\})/g;

function escape(text) {
  return text.replace(INVISIBLE, (character) => {
    const hex = character.codePointAt(0).toString(16);
    return NAMES[character] ?? (hex.length > 4 ? `\\U${hex.padStart(8, "0")}` : `\\u${hex.padStart(4, "0")}`);
  });
}

function unescape(typed) {
  return typed.replace(ESCAPE, (whole, name, byte, unit, wide, braced) => {
    if (name) return NAMED[name];
    const code = parseInt(byte ?? unit ?? wide ?? braced, 16);
    return code <= 0x10ffff ? String.fromCodePoint(code) : whole;
  });
}

function countCodePoints(text) {
  return text.length - (text.match(/[\ud800-\udbff][\udc00-\udfff]/g)?.length ?? 0);
}

/** The one edit that turns any of `versions` into `text`, in UTF-16 units. */
function difference(versions, text) {
  const shortest = Math.min(text.length, ...versions.map((version) => version.length));
  const head = Math.min(...versions.map((version) => countEqual(version, text, shortest, false)));
  const tail = Math.min(...versions.map((version) => countEqual(version, text, shortest - head, true)));
  return { head, tail, middle: text.slice(head, text.length - tail) };
}

function countEqual(a, b, most, fromEnd) {
  const at = (text, index) => text.charCodeAt(fromEnd ? text.length - 1 - index : index);
  let count = 0;
  while (count < most && at(a, count) === at(b, count)) count++;
  return count;
}

class Editor {
  constructor(root) {
    this.find = (selector) => root.querySelector(selector);
    this.area = this.find("textarea");
    this.app = document.querySelector("[data-testid=stApp]");
    this.text = null; // until the server has sent it
    this.sent = []; // {seq, text}: the version that the server confirmed, then those on their way
    this.seq = 0;
    this.listen();
  }

  listen() {
    const { area } = this;
    area.oninput = (event) => event.isComposing || this.read();
    area.addEventListener("compositionend", () => this.read());
    area.onpaste = (event) => this.paste(event);
    area.onblur = () => this.send(); // the next click may leave the page
    this.find(".escapes").onclick = () => this.show(!this.escapes);
    this.find(".open").onclick = () => this.find("input").click();
    this.find("input").onchange = ({ target }) => this.open(target.files[0]).finally(() => (target.value = ""));
    this.find("select").onchange = ({ target }) => {
      this.replace(this.data.examples[target.selectedIndex - 1][1]);
      target.selectedIndex = 0;
    };
    this.watcher = new MutationObserver(() => this.sendWhenIdle());
    if (this.app) this.watcher.observe(this.app, { attributeFilter: ["data-test-script-state"] });
  }

  close() {
    this.watcher.disconnect();
    clearTimeout(this.timer);
  }

  update(data, post) {
    const before = this.data;
    Object.assign(this, { data, post, seq: Math.max(this.seq, data.seq) });
    this.describe(before);
    const restarted = before && before.session !== data.session;
    if (restarted && this.edited) {
      this.sent = [{ seq: 0, text: data.text ?? "" }]; // the server forgot us; what was typed is not lost
    } else if (data.text !== null && (this.text === null || restarted || before.revision !== data.revision)) {
      this.text = data.text;
      this.sent = [{ seq: data.seq, text: data.text }];
      this.show(this.escapes);
    } else if (this.text === null) {
      this.tell({});
    }
    while (this.sent[1]?.seq <= data.seq) this.sent.shift();
    this.area.readOnly = this.text === null;
    this.sendWhenIdle();
  }

  describe(before) {
    const { label, hint, rows, examples } = this.data;
    this.find("label").textContent = label;
    this.find(".hint").textContent = this.find(".hint").title = hint;
    this.area.setAttribute("aria-label", label);
    this.area.style.setProperty("--rows", rows);
    if (JSON.stringify(before?.examples) === JSON.stringify(examples)) return;
    const titles = ["Examples", ...examples.map(([title]) => title)];
    this.find("select").replaceChildren(...titles.map((title) => new Option(title)));
    this.find("select").options[0].hidden = true;
    this.find("select").hidden = examples.length === 0;
  }

  /** Put the text in the box. A textarea turns CR into LF, so a text with one can only be shown escaped. */
  show(escapes) {
    const forced = !escapes && this.text.includes("\r");
    this.setEscapes(escapes || forced);
    this.measure();
    this.area.value = this.escapes ? escape(this.text) : this.text;
    this.note(forced ? "Escapes are on, because the text has carriage returns (\\r)." : "");
  }

  setEscapes(on) {
    this.escapes = on;
    this.find(".escapes").setAttribute("aria-pressed", on);
  }

  measure() {
    const count = countCodePoints(this.text);
    this.find(".count").textContent = `${count.toLocaleString("en")} character${count === 1 ? "" : "s"}`;
    this.area.classList.toggle("long", count > LONG_TEXT);
    const direction = count > LONG_TEXT ? "ltr" : "auto"; // "auto" triples the time that 1 MB takes to lay out
    if (this.area.dir !== direction) this.area.dir = direction;
  }

  note(message, problem = false) {
    this.find(".note").textContent = message;
    this.find(".note").classList.toggle("problem", problem);
  }

  fits(text) {
    const { limit } = this.data;
    if (text.length <= limit || countCodePoints(text) <= limit) return true;
    this.refuse(`That makes ${countCodePoints(text).toLocaleString("en")} characters`);
    return false;
  }

  refuse(reason) {
    const limit = this.data.limit.toLocaleString("en");
    this.note(`${reason}; the app's limit is ${limit}. Use a part of it, or the command line.`, true);
  }

  read() {
    const text = this.escapes ? unescape(this.area.value) : this.area.value;
    if (!this.fits(text)) {
      this.area.value = this.escapes ? escape(this.text) : this.text;
      return;
    }
    Object.assign(this, { text, edited: true });
    this.note("");
    this.measure();
    this.sendWhenIdle();
  }

  replace(text) {
    if (!this.fits(text)) return false;
    Object.assign(this, { text, edited: true });
    this.show(this.escapes);
    this.send();
    return true;
  }

  /** Only the paste event still has the clipboard's carriage returns, and can refuse a text before its layout. */
  paste(event) {
    const pasted = event.clipboardData.getData("text/plain");
    if (!pasted.includes("\r") && pasted.length < LONG_TEXT) return;
    event.preventDefault();
    const { value, selectionStart, selectionEnd } = this.area;
    const read = this.escapes ? unescape : String;
    const start = read(value.slice(0, selectionStart) + pasted);
    if (!this.replace(start + read(value.slice(selectionEnd)))) return;
    const caret = (this.escapes ? escape(start) : start).length;
    this.area.setSelectionRange(caret, caret);
  }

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
      this.note(`${file.name} has NUL characters (\\u0000). If it is UTF-16, save it as UTF-8 and open it again.`, true);
    } else if (text.startsWith("\ufeff")) {
      this.note(`${file.name} starts with a byte order mark (\\ufeff). It is kept, as tokenizers see it too.`);
    }
  }

  get unsent() {
    return this.text !== null && this.text !== this.sent.at(-1).text;
  }

  /** While the server works, keystrokes gather into one message. A run that drags on is interrupted. */
  sendWhenIdle() {
    if (!this.unsent) return;
    const running = ["running", "rerunRequested"].includes(this.app?.dataset.testScriptState);
    if (this.sent.length === 1 && !running) this.send();
    else this.timer ??= setTimeout(() => this.send(), 1500 + this.text.length / 200);
  }

  send() {
    clearTimeout(this.timer);
    this.timer = null;
    if (!this.unsent) return;
    this.tell(difference(this.sent.map((version) => version.text), this.text));
    this.sent.push({ seq: this.seq, text: this.text });
  }

  tell(edit) {
    this.post("edit", { session: this.data.session, revision: this.data.revision, seq: ++this.seq, ...edit });
  }
}

export default function ({ parentElement, data, setStateValue }) {
  const area = parentElement.querySelector("textarea");
  area.editor ??= new Editor(parentElement);
  area.editor.update(data, setStateValue);
  return () => area.editor.close();
}
