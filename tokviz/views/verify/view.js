// A golden file's cases: pass or fail, with the cause of each failure.
/** @import { View } from "../browser/types" */
/** @import { GoldenCase, VerifyPayload } from "./types" */
import { button } from "../browser/controls.js";
import { el, number } from "../browser/dom.js";
import { row, rowsBox, rowsPager } from "../elements/paged_table.js";
import { isolated } from "../elements/text.js";

const STATUS = { pass: "✓ pass", fail: "✕ fail", decoded: "– decoded" };

/** @param {GoldenCase} each @param {VerifyPayload & { failures: boolean }} data @param {View} view */
function caseRow(each, data, view) {
  const cells = [
    el("td", { class: "number" }, String(each.number)),
    data.severalLists && el("td", { class: "muted" }, each.key),
    el("td", { class: `status ${each.status}` }, STATUS[each.status]),
    el(
      "td",
      { class: "form" },
      each.text ? isolated(each.text) : el("span", { class: "muted" }, each.opens ? "(empty)" : "(no text)"),
    ),
    data.failures &&
      el("td", { class: "why", dir: "ltr" }, each.cause && [el("b", {}, each.cause), " ", each.message]),
  ];
  return row(
    view,
    { "data-status": each.status },
    cells,
    each.opens ? () => view.emit("open", each.index) : null,
  );
}

/** @param {VerifyPayload} given @param {View} view */
export function render(given, view) {
  const data = { ...given, failures: given.rows.some((each) => each.cause) };
  /** @param {[string, number]} item */
  const label = ([name, size]) => `${name}: ${number(size)}`;
  const groups = data.groups.map((group) =>
    view.live
      ? button(label(group), () => view.emit("group", group[0]), {
          "aria-pressed": String(group[0] === data.group),
        })
      : el("span", {}, label(group)),
  );
  const head = [
    el("th", { scope: "col", class: "number case" }, "Case"),
    data.severalLists && el("th", { scope: "col", class: "list" }, "List"),
    el("th", { scope: "col", class: "status" }, "Result"),
    el("th", { scope: "col" }, data.rows.some((each) => each.opens) ? "Text" : "The ids decode to"),
    data.failures && el("th", { scope: "col", class: "why" }, "Cause"),
  ];
  const hint =
    view.live &&
    data.rows.some((each) => each.opens) &&
    el("span", { class: "muted" }, "Click a case to open it in the diagnosis.");
  const box = rowsBox(
    data,
    view,
    "Cases of the golden file",
    head,
    data.rows.map((each) => caseRow(each, data, view)),
    "No cases in this group.",
  );
  box.classList.add("cases");
  return [
    data.heading?.map((line, i) => el("p", { class: "note", dir: "ltr" }, i ? line : el("b", {}, line))),
    (groups.length > 0 || hint || data.pages > 1) &&
      el("div", { class: "bar over" }, groups, hint, rowsPager(data, view)),
    box,
  ].flat();
}
