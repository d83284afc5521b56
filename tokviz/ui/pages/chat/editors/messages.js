// The editor of a conversation, as cards or as JSON. Both forms edit one text, so a switch changes nothing.
/** @import { EditorComponent, EditorData, Post, RunState } from "../../../widgets/editor.js" */
/** @import { Target } from "../../../../views/chat/types" */
/** @import { Conversation } from "./conversation.js" */
/** @import { JsonNode } from "./json_spans.js" */
import { addControls, messageCard, recordCards } from "./cards.js";
import { CodeEditor } from "./code.js";
import { readConversation } from "./conversation.js";
import { choice, pager } from "../../../../views/browser/controls.js";
import { el, number } from "../../../../views/browser/dom.js";
import { replace, reveal } from "../../../../views/browser/redraw.js";
import { TOOLS, announceVisits, lightSources, pointable } from "../../../../views/chat/pointing.js";
import { mountAs } from "../../../widgets/editor.js";

const PAGE_CARDS = 40;
const NO_CARDS = "Cards need valid JSON with a list of messages, each with a role. Your text is unchanged.";

class MessagesEditor extends CodeEditor {
  wantsCards = true;
  page = 0;
  /** @type {string[]} */
  listKeys = [];
  /** @type {{ text: string, conversation: Conversation | null } | null} */
  parsed = null;

  /** @param {ShadowRoot} root @param {RunState} runState */
  constructor(root, runState) {
    super(root, runState);
    this.cards = announceVisits(window, el("div", { class: "message-cards" }));
    this.forms = el("span", { class: "message-forms" });
    this.cards.addEventListener("focusout", () => this.leave());
    this.box.before(this.cards);
    this.find("label").after(this.forms);
  }

  get conversation() {
    if (this.parsed?.text !== this.text)
      this.parsed = { text: this.text, conversation: readConversation(this.text, this.listKeys) };
    return this.parsed.conversation;
  }

  /** @param {EditorData & { listKeys?: string[] }} data @param {Post} post */
  update(data, post) {
    this.listKeys = data.listKeys;
    super.update(data, post);
  }

  /** @param {boolean} escapes */
  show(escapes) {
    const hasCards = this.wantsCards && this.conversation !== null;
    [this.cards.hidden, this.box.hidden] = [!hasCards, hasCards];
    /** @param {string} form */
    const choose = (form) => (form === "json" ? this.showJson() : this.showCards());
    replace(this.forms, choice("Form of the messages", { cards: "Cards", json: "JSON" }, hasCards ? "cards" : "json", choose));
    if (!hasCards) return super.show(escapes);
    this.setEscapes(escapes);
    this.note("");
    this.drawCards();
  }

  showJson() {
    this.wantsCards = false;
    this.show(this.escapes);
  }

  showCards() {
    if (this.text === null) return;
    if (!this.conversation) return this.note(NO_CARDS, true);
    this.wantsCards = true;
    this.show(this.escapes && !this.text.includes("\r"));
  }

  read() {
    this.wantsCards = false; // JSON that becomes valid must not turn into cards under the reader's hands
    super.read();
  }

  drawCards() {
    const total = this.conversation.list.members.length;
    const pages = Math.max(1, Math.ceil(total / PAGE_CARDS));
    this.page = Math.min(this.page, pages - 1);
    const [first, last] = [this.page * PAGE_CARDS, Math.min(total, (this.page + 1) * PAGE_CARDS)];
    const cards = Array.from({ length: last - first }, (_, i) => messageCard(this, first + i));
    const label = `${number(first + 1)}–${number(last)} of ${number(total)}`;
    replace(
      this.cards,
      el("div", { "data-scroll": `cards-${this.page}` }, first === 0 && recordCards(this), cards),
      el("div", { class: "card-adders" }, addControls(this), pager(this.page, pages, label, (to) => this.turnTo(to))),
    );
  }

  /** @param {number} page */
  turnTo(page) {
    this.page = page;
    this.drawCards();
  }

  /** Take a text that the reader typed in a card. Return false if it is over the limit. @param {string} text */
  type(text) {
    if (!this.fits(text)) return false;
    this.edit(text);
    return true;
  }

  /**
   * Take a text whose cards differ, and draw them. `focus` is the index of a card to move the focus to.
   * @param {string} text @param {{ focus?: number, undoable?: boolean }} [options]
   */
  change(text, { focus, undoable = false } = {}) {
    if (focus !== undefined) this.page = Math.floor(focus / PAGE_CARDS);
    this.replace(text, !undoable);
    const card = this.cards.querySelector(`[data-card="${focus}"]`);
    card?.querySelector("textarea")?.focus({ preventScroll: true });
    if (card) reveal(card);
  }

  /** @param {HTMLElement[]} lines */
  linkLines(lines) {
    if (!lines.length || !this.conversation) return;
    const { list, offset, tools, system } = this.conversation;
    /** @type {[JsonNode | undefined, number][]} */
    const owners = [[tools, TOOLS], [system, 0]];
    for (const [index, node] of list.members.entries()) owners.push([node, index + offset]);
    let start = 0;
    for (const [index, line] of this.text.split("\n").entries()) {
      const end = start + line.length;
      const messages = owners.filter(([node]) => node && node.from < end && start < node.end).map(([, at]) => at);
      if (messages.length && lines[index]) pointable(lines[index], { from: "message", messages });
      start = end + 1;
    }
  }

  /** @param {Target | null} target */
  light(target) {
    if (!this.cards) return; // the base class starts to listen before this class has its cards
    const [index] = target?.from === "message" ? [] : (target?.messages ?? []);
    if (index !== undefined && !this.cards.hidden && !this.cards.matches(":focus-within") && this.text !== null) {
      const page = Math.floor(Math.max(0, index - this.conversation.offset) / PAGE_CARDS);
      if (page !== this.page) this.turnTo(page);
    }
    lightSources(this.cards.hidden ? this.lines : this.cards, "message", target);
  }
}

/** @param {EditorComponent} component */
export const mountVariant = (component) => mountAs(MessagesEditor, component);
