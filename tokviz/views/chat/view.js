// A chat: its tokens in role bands, what produced the token under the pointer, and the findings.
/** @import { ChatPart, ChatPayload, ChatToken, ChatView, Target } from "./types" */
import { findingList, trainedMark } from "./chat_tokens.js";
import { TOOLS, announce, announceVisits, follow, light } from "./pointing.js";
import { sourcePanel } from "./sources.js";
import { lossLines, turnBand } from "./turns.js";
import { button, choice, pager } from "../browser/controls.js";
import { count, el, number, targetOf } from "../browser/dom.js";
import { replace, revealOnScreen } from "../browser/redraw.js";
import { isolated } from "../elements/text.js";
import { facts } from "../elements/token_chip.js";

const HINT = "Point at a token to see the message or the template line that produced it.";
const INFERRED =
  "The mask is inferred: each answer and its end-of-turn token. The template has no {%\u00a0generation\u00a0%} " +
  "block, so transformers returns a mask of zeros.";
const NOT_EXACT = "This template could not be traced, so the origins come from a search and have no lines.";

/** @param {HTMLElement} node */
const tokenOf = (node) => /** @type {ChatToken | undefined} */ (node?.token);

/** @param {ChatPayload} data @param {ChatView} view */
function figures(data, view) {
  const form = view.state.show === "text" ? "text" : view.state.stored ? "stored" : "readable";
  const forms = choice(
    "Form of the chat",
    { readable: "Tokens", stored: "Stored", text: "Text" },
    form,
    (to) => {
      view.keep({ stored: to === "stored", show: to === "text" ? "text" : "tokens" });
      view.redraw();
    },
  );
  return el(
    "div",
    { class: "bar chat-figures" },
    el("span", {}, el("b", {}, number(data.tokens)), data.tokens === 1 ? " token" : " tokens"),
    el(
      "span",
      { class: "trained-key" },
      el("span", { "aria-hidden": "true" }, trainedMark(true, data.inferred)),
      el("b", {}, number(data.trained)),
      ` trained on${data.inferred ? " (inferred)" : ""}`,
    ),
    el("span", { class: "end" }, forms),
  );
}

/** Return the two lines about a token or a run of text. @param {HTMLElement} node @param {ChatPayload} data */
function described(node, data) {
  const token = tokenOf(node);
  const { lines, messages } = node.chatTarget;
  const paths =
    token?.origin.paths ?? messages.map((index) => (index === TOOLS ? "tools" : `messages[${index}]`));
  const giver = node.matches(".injected") ? "no message gave this" : "written by the template";
  const about = [
    paths.length ? `from ${paths.join(" and ")}` : giver,
    token && (token.trained ? "trained on" : "label -100"),
    ...(token ? facts({ ...token, word: null }) : []),
  ];
  const source = data.template.split("\n")[lines[0] - 1]?.trim().slice(0, 300);
  return [
    el(
      "p",
      {},
      token && isolated(token.stored.slice(0, 40).toWellFormed()),
      about.filter(Boolean).join(" · "),
    ),
    lines.length > 0 && el("p", {}, `Template line ${lines.join(" and ")}: `, el("code", {}, source)),
  ];
}

/** @param {Target} target @param {HTMLElement[]} lit @param {ChatPayload} data */
function summary(target, lit, data) {
  if (target.from === "finding") return el("p", {}, HINT);
  const [index] = target.messages;
  const giver = index === TOOLS ? "The tools" : `messages[${index}]`;
  const subject = target.from === "line" ? `Template line ${target.lines[0]}` : giver;
  const amount = lit.length ? count(lit.length, tokenOf(lit[0]) ? "token" : "span") : "nothing";
  return el("p", {}, `${subject} produced ${amount}${data.pages > 1 ? " in this part" : ""}.`);
}

/** Return whether a target produced, or concerns, a token. @param {Target} target @param {HTMLElement} node */
function concerns(target, node) {
  if (target.from === "finding") return Boolean(tokenOf(node)?.findings?.includes(target.finding));
  if (target.from === "line") return node.chatTarget.lines.includes(target.lines[0]);
  return node.chatTarget.messages.some((index) => target.messages.includes(index));
}

/**
 * Keep the tokens, the findings and the detail bar in step with what the reader points at.
 * @param {HTMLElement} panel @param {ChatPayload} data @param {ChatView} view
 * @param {{ scope: EventTarget, goTo: (page: number | null) => boolean }} options
 */
function linkPanel(panel, data, view, { scope, goTo }) {
  const [box, bar] = [panel.querySelector(".chat-turns"), panel.querySelector(".chat-detail")];
  const nodes = [...box.querySelectorAll("[data-points]")];
  const pinned = () => nodes.find((node) => node.token && node.token.index === view.pinned);
  /** @type {HTMLElement | null} */
  let visited = null;
  for (const name of ["pointerover", "focusin"])
    box.addEventListener(name, (event) => (visited = targetOf(event).closest("[data-points]")));
  /** @param {Event} event */
  const pin = (event) => {
    const index = targetOf(event).closest(".token")?.token.index;
    view.pinned = index === view.pinned ? undefined : index;
    announce(scope, null);
  };
  box.addEventListener("click", pin);
  box.addEventListener("keydown", (event) => event.key === "Enter" && pin(event));
  follow(scope, panel, (target) => {
    if (!target) visited = pinned();
    if (!target && visited) return queueMicrotask(() => announce(scope, visited?.chatTarget ?? null));
    if (target?.from === "message" && target.focused && goTo(data.pageOfMessage[target.messages[0]])) return;
    const own = target?.from === "token" ? visited : null;
    if (target?.from === "token" && own?.chatTarget.lines !== target.lines) return; // another view's token
    const lit = light(
      nodes,
      (node) => (own ? node === own : Boolean(target) && concerns(target, node)),
      !own,
    );
    const isOn = (/** @type {HTMLElement} */ item) =>
      Boolean(tokenOf(own)?.findings?.includes(item.chatTarget.finding));
    light(panel.querySelectorAll('[data-points="finding"]'), isOn, false);
    const lines = own ? described(own, data) : target ? summary(target, lit, data) : el("p", {}, HINT);
    const card =
      view.live &&
      own &&
      own === pinned() &&
      button("Open in Vocabulary", () => view.emit("token", own.token.id));
    replace(bar, el("div", {}, lines), card);
  });
}

/** @param {ChatPayload} data @param {ChatPart} part @param {ChatView} view @param {EventTarget} scope */
function tokenPanel(data, part, view, scope) {
  const pages = view.live ? data.pages : data.parts.length;
  /** Turn to another part. Return false if there is no need or no way to. @param {number | null} page */
  const goTo = (page) => {
    if (page == null || page === part.page || page >= pages) return false;
    view.send({ page });
    if (!view.live) view.redraw();
    return true;
  };
  /** @param {number} index */
  const showFinding = (index) => {
    const show = () => {
      announce(scope, view.root.querySelectorAll('[data-points="finding"]')[index]?.chatTarget ?? null);
      const first = view.root.querySelector(".chat-turns .pointed");
      if (first) revealOnScreen(first);
    };
    view.afterPaging = show;
    if (!goTo(data.findings[index].page)) view.afterDraw();
  };
  const turns = part.turns.map((turn) => turnBand(turn, data, view));
  const left =
    pages < data.pages && `Only the first ${number(pages)} of ${number(data.pages)} parts are included here.`;
  const notes = [data.inferred && INFERRED, !data.exact && NOT_EXACT, left];
  const scrolling = { "data-scroll": `turns-${part.page}`, tabindex: view.state.show === "text" ? 0 : null };
  const panel = el(
    "section",
    { class: "chat-panel" },
    figures(data, view),
    el(
      "div",
      { class: "card" },
      el(
        "div",
        { class: "chat-turns", ...scrolling },
        turns.length ? turns : el("p", { class: "note" }, "The template wrote nothing."),
      ),
      el("div", { class: "chat-detail" }),
    ),
    pager(part.page, pages, part.label, goTo),
    lossLines(data.unplaced),
    notes.map((note) => note && el("p", { class: "chat-note muted" }, note)),
    findingList(data.findings, showFinding),
    data.moreFindings > 0 && el("p", { class: "note" }, `… and ${count(data.moreFindings, "more finding")}.`),
  );
  return { panel, goTo };
}

/** @param {ChatPayload} data @param {ChatView} view */
export function render(data, view) {
  const part = data.parts.find(({ page }) => page === view.state.page) ?? data.parts[0];
  const scope = view.live ? window : view.root;
  const { panel, goTo } = tokenPanel(data, part, view, scope);
  const sources = data.messages && sourcePanel(data.messages, data.template);
  const whole = announceVisits(scope, el("div", { class: "chat-view" }, sources?.node, panel));
  let isLinked = false;
  view.afterDraw = () => {
    if (sources && !isLinked) follow(scope, whole, sources.show);
    if (!isLinked) linkPanel(panel, data, view, { scope, goTo });
    isLinked = true;
    view.afterPaging?.();
    view.afterPaging = null;
  };
  return whole;
}
