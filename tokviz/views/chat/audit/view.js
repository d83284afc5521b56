// The rows of a chat dataset that have each finding, or that the template rejects.
/** @import { View } from "../../browser/types" */
/** @import { AuditPayload, RowGroup } from "./types" */
import { withCode } from "../chat_tokens.js";
import { button } from "../../browser/controls.js";
import { count, el, number } from "../../browser/dom.js";

/** @param {RowGroup} group @param {number} total @param {View} view */
function groupItem({ code, severity, message, rows, examples }, total, view) {
  const places = examples.map(({ index, place }) =>
    view.live
      ? button(place, () => view.emit("open", index), { "aria-label": `Open row ${place} for ${code}` })
      : el("code", {}, place),
  );
  return el(
    "li",
    { "data-code": code, "data-severity": severity },
    el(
      "p",
      {},
      el(
        "span",
        { class: "finding-head" },
        el("span", { class: "finding-badge" }, severity),
        el("code", {}, code),
      ),
      " ",
      el("b", {}, `${number(rows)} of ${count(total, "row")}. `),
      code === "rejected" ? message : withCode(message),
    ),
    el(
      "p",
      { class: "audit-places" },
      el("span", { class: "muted" }, view.live ? "Open on the Chat page: row" : "Rows:"),
      places,
      rows > examples.length && el("span", { class: "muted" }, `and ${number(rows - examples.length)} more`),
    ),
  );
}

/** @param {AuditPayload} data @param {View} view */
export function render({ rows, groups }, view) {
  if (!groups.length)
    return el("p", { class: "muted" }, "The template takes every row, and no row has a finding.");
  const items = groups.map((group) => groupItem(group, rows, view));
  return el("ul", { class: "chat-findings audit-groups", "aria-label": "Rows by finding" }, items);
}
