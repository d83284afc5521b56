// The live editor with numbered lines. The lines are drawn behind a transparent text box, so that a line
// can be lit, pointed at, and marked as the place of an error.
/** @import { EditorData, Post, RunState } from "../../../widgets/editor.js" */
/** @import { Target } from "../../../../views/chat/types" */
import { el } from "../../../../views/browser/dom.js";
import { replace, reveal } from "../../../../views/browser/redraw.js";
import { MOST_LINES, codeLines } from "../../../../views/chat/code_lines.js";
import { announce, follow } from "../../../../views/chat/pointing.js";
import { Editor } from "../../../widgets/editor.js";

const MOST_CHARS = 300_000;

export class CodeEditor extends Editor {
  isJinja = false;
  /** @type {HTMLElement | null} */
  visited = null;
  /** @type {number | null} The line of the error that the server reported. */
  errorLine = null;

  /** @param {ShadowRoot} root @param {RunState} runState */
  constructor(root, runState) {
    super(root, runState);
    this.lines = el("div", { class: "code-lines", "aria-hidden": "true" });
    this.box = el("div", { class: "code-box", "data-scroll": "code" });
    this.area.before(this.box);
    this.box.append(el("div", { class: "code-layers" }, this.lines, this.area));
    const bar = this.find(".bar");
    this.frame = el("div", { class: "tokviz code-editor" });
    bar.before(this.frame);
    this.frame.append(bar, this.box, this.find(".note"));
    this.area.onpointermove = (event) => this.visit(this.lineAt(event.clientY));
    this.area.onkeyup = () => this.visit(this.lineOfCaret());
    for (const name of ["pointerleave", "blur"]) this.area.addEventListener(name, () => this.visit(null));
    follow(window, this.frame, (target) => this.light(target));
  }

  /** @param {EditorData & { errorLine?: number | null }} data @param {Post} post */
  update(data, post) {
    super.update(data, post);
    const isNew = data.errorLine !== this.errorLine;
    this.errorLine = data.errorLine;
    const failed = this.markError();
    if (failed && isNew && !this.area.matches(":focus")) reveal(failed);
  }

  /** @param {boolean} escapes */
  show(escapes) {
    super.show(escapes);
    this.drawLines();
  }

  read() {
    super.read();
    this.drawLines();
  }

  drawLines() {
    const { value } = this.area;
    const isPlain = value.length > MOST_CHARS || value.split("\n", MOST_LINES + 1).length > MOST_LINES;
    this.area.dir = "ltr";
    this.box.classList.toggle("plain-code", isPlain);
    replace(this.lines, isPlain ? [] : codeLines(value, this.isJinja));
    this.linkLines([...this.lines.querySelectorAll(".code-line")]);
    this.markError();
  }

  markError() {
    this.lines.querySelector(".failed")?.classList.remove("failed");
    const line = /** @type {HTMLElement | undefined} */ (this.lines.children[this.errorLine - 1]);
    line?.classList.add("failed");
    return line;
  }

  /** A subclass makes the lines pointable here. @param {HTMLElement[]} _lines */
  linkLines(_lines) {}

  /** A subclass lights what a target names here. @param {Target | null} _target */
  light(_target) {}

  /** @param {number} y */
  lineAt(y) {
    return [...this.lines.querySelectorAll(".code-line")].find((line) => line.getBoundingClientRect().bottom > y);
  }

  lineOfCaret() {
    const index = this.area.value.slice(0, this.area.selectionStart).split("\n").length - 1;
    return this.lines.querySelectorAll(".code-line")[index];
  }

  /** @param {HTMLElement | null | undefined} line */
  visit(line) {
    if (line !== this.visited) announce(window, line?.chatTarget ?? null);
    this.visited = line;
  }
}
