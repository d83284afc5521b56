// The editor of a chat template. Pointing at a line lights the tokens that the line produced.
/** @import { EditorComponent } from "../../../widgets/editor.js" */
/** @import { Target } from "../../../../views/chat/types" */
import { CodeEditor } from "./code.js";
import { lightSources, pointable } from "../../../../views/chat/pointing.js";
import { mountAs } from "../../../widgets/editor.js";

class TemplateEditor extends CodeEditor {
  isJinja = true;

  /** @param {HTMLElement[]} lines */
  linkLines(lines) {
    if (!(/** @type {{ linked?: boolean }} */ (this.data).linked)) return;
    for (const [index, line] of lines.entries()) pointable(line, { from: "line", lines: [index + 1] });
  }

  /** @param {Target | null} target */
  light(target) {
    lightSources(this.lines, "line", target);
  }
}

/** @param {EditorComponent} component */
export const mountVariant = (component) => mountAs(TemplateEditor, component);
