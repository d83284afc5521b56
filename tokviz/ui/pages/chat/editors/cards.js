// A conversation as cards. A card changes only the JSON value that the reader edits.
/** @import { Conversation } from "./conversation.js" */
/** @import { JsonNode } from "./json_spans.js" */
import { additions, isShareGpt, leaves, roleNode, withNextMessage } from "./conversation.js";
import { member, withSwap, withValue, withoutMember } from "./json_spans.js";
import { button } from "../../../../views/browser/controls.js";
import { count, el, targetOf } from "../../../../views/browser/dom.js";
import { TOOLS, pointable } from "../../../../views/chat/pointing.js";
import { roleStyle } from "../../../../views/chat/roles.js";
import { fromEscapes, toEscapes } from "../../../widgets/editor_text.js";

/**
 * What the cards need from their editor. `text` and `conversation` are always the latest ones.
 * @typedef {{ text: string, conversation: Conversation, escapes: boolean, showJson(): void,
 *   type(text: string): boolean, change(text: string, options?: { focus?: number, undoable?: boolean }): void }} Host
 */

const ROLES = ["system", "user", "assistant", "tool", "developer"];
const SHAREGPT_ROLES = ["system", "human", "gpt", "function_call", "observation"];
const MOST_FIELDS = 30;

/**
 * Return a text box for one string. `locate` finds the string again, because every edit moves the spans.
 * @param {Host} host @param {string} label @param {() => JsonNode} locate
 */
function stringBox(host, label, locate) {
  // A text box turns CR into LF, so a string with a CR is shown with escapes.
  const escaped = host.escapes || locate().string.includes("\r");
  /** @type {HTMLTextAreaElement} */
  const area = el("textarea", { "aria-label": label, "data-focus": label, rows: 1, dir: "auto", spellcheck: "false" });
  const show = () => (area.value = escaped ? toEscapes(locate().string) : locate().string);
  const read = escaped ? fromEscapes : String;
  /** @param {string} value */
  const textWith = (value) => withValue(host.text, locate(), JSON.stringify(value));
  const send = () => host.type(textWith(read(area.value))) || show();
  area.oninput = (event) => /** @type {InputEvent} */ (event).isComposing || send();
  area.addEventListener("compositionend", send);
  area.onpaste = (event) => {
    const pasted = event.clipboardData.getData("text/plain");
    if (!pasted.includes("\r")) return;
    event.preventDefault();
    const { value, selectionStart, selectionEnd } = area;
    host.change(textWith(read(value.slice(0, selectionStart)) + pasted + read(value.slice(selectionEnd))));
  };
  show();
  return [area, escaped && !host.escapes && el("p", { class: "field-name" }, "Shown with escapes, because of \\r.")];
}

/** @param {Host} host @param {number} index */
function fields(host, index) {
  const message = () => host.conversation.list.members[index];
  const all = leaves(message());
  const shown = all.slice(0, MOST_FIELDS).map(({ path, node }, place) => {
    const isImplied = node.key === "type" && ["text", "function"].includes(node.string);
    if (node === roleNode(message()) || isImplied) return null;
    const name = !["content", "value"].includes(path) && el("p", { class: "field-name" }, path);
    if (node.string === undefined)
      return el("p", { class: "field-name" }, `${path}: ${host.text.slice(node.start, node.end)}`);
    const label = `messages[${index + host.conversation.offset}].${path}`;
    return [name, stringBox(host, label, () => leaves(message())[place].node)];
  });
  const more = all.length - MOST_FIELDS;
  return [shown, more > 0 && button(`${count(more, "more value")} in the JSON`, () => host.showJson())];
}

/** @param {Host} host @param {number} index @param {string} name */
function roleChoice(host, index, name) {
  const node = () => roleNode(host.conversation.list.members[index]);
  const roles = [...new Set([...(isShareGpt(host.conversation) ? SHAREGPT_ROLES : ROLES), node().string])];
  /** @type {HTMLSelectElement} */
  const select = el(
    "select",
    { "aria-label": `Role of ${name}`, "data-focus": `role-${index}` },
    roles.map((role) => el("option", { selected: role === node().string }, role)),
  );
  select.onchange = () => host.change(withValue(host.text, node(), JSON.stringify(roles[select.selectedIndex])));
  return select;
}

/** @param {string} role @param {number} index @param {import("../../../../views/browser/types").Child[]} children */
const card = (role, index, ...children) =>
  pointable(el("div", { class: "message-card", style: roleStyle(role) }, children), { from: "message", messages: [index] });

/** @param {string} sign @param {string} label @param {() => void} onClick */
const smallButton = (sign, label, onClick) =>
  button(sign, onClick, { class: "card-button", "aria-label": label, title: label, "data-focus": label });

/** @param {Host} host @param {number} index */
export function messageCard(host, index) {
  const { list, offset } = host.conversation;
  const name = `messages[${index + offset}]`;
  const moveUp = () => host.change(withSwap(host.text, host.conversation.list, index - 1), { focus: index - 1 });
  const remove = () => host.change(withoutMember(host.text, host.conversation.list, index), { undoable: true });
  const head = el(
    "div",
    { class: "card-head" },
    roleChoice(host, index, name),
    el("span", { class: "muted" }, name),
    index > 0 && smallButton("↑", `Move ${name} up`, moveUp),
    smallButton("×", `Remove ${name}`, remove),
  );
  const node = card(roleNode(list.members[index]).string, index + offset, head, fields(host, index));
  node.dataset.card = String(index);
  return node;
}

/** Return the cards for the record's tools and its `system` string. @param {Host} host */
export function recordCards(host) {
  const { tools, system } = host.conversation;
  const names = tools?.members?.map((tool) => member(member(tool, "function") ?? tool, "name")?.string ?? "?");
  /** @param {string} title @param {HTMLElement} [control] */
  const head = (title, control) => el("div", { class: "card-head" }, el("b", {}, title), control);
  const edit = smallButton("Edit as JSON", "Edit as JSON: the tools", () => host.showJson());
  return [
    tools && card("tool", TOOLS, head("tools", edit), el("p", { class: "tool-names" }, names?.join(", ").slice(0, 300))),
    system && card("system", 0, head("system"), stringBox(host, "system", () => host.conversation.system)),
  ];
}

/** Return the controls that add a message or another part. @param {Host} host */
export function addControls(host) {
  const addMessage = () =>
    host.change(withNextMessage(host.text, host.conversation), { focus: host.conversation.list.members.length });
  const titles = Object.keys(additions(host.text, host.conversation));
  /** @param {Event} event */
  const add = (event) => {
    const { value } = /** @type {HTMLSelectElement} */ (targetOf(event));
    host.change(additions(host.text, host.conversation)[value]());
  };
  const options = [el("option", { hidden: true }, "Add other…"), titles.map((title) => el("option", {}, title))];
  return [
    button("+ Message", addMessage, { class: "add-message" }),
    el("select", { "aria-label": "Add other", "data-focus": "add", onchange: add }, options),
  ];
}
