// WordPiece: from each position, shorter and shorter prefixes are tried until one is in the vocabulary.
/** @import { SymbolOptions } from "../../elements/types" */
/** @import { Attempt, AttemptRound, PictureOptions } from "./types" */
import { el, number } from "../../browser/dom.js";
import { player } from "../../elements/player.js";
import { symbol } from "../../elements/inline_token.js";
import { isolated } from "../../elements/text.js";

const PAUSE_MS = 700;

/** @param {Attempt} attempt @param {SymbolOptions} options */
function attemptRow(attempt, options) {
  const found = attempt.id != null;
  return el(
    "li",
    { class: `attempt ${found ? "found" : "missed"}` },
    attempt.skipped > 0 && el("span", { class: "skipped" }, `⋮ ${number(attempt.skipped)} more`),
    el(
      "span",
      { class: "sign", role: "img", "aria-label": found ? "found" : "not in the vocabulary" },
      found ? "✓" : "✗",
    ),
    symbol(attempt, found ? options : { stored: options.stored }),
    found && el("span", { class: "muted" }, ` id ${attempt.id}`),
  );
}

/** @param {AttemptRound[]} rounds @param {PictureOptions} options */
export function attempts(rounds, { stored, firstColour, memory }) {
  /** @type {HTMLElement[]} */
  const rows = [];
  const columns = rounds.map((round, i) => {
    const own = round.attempts.map((attempt) => attemptRow(attempt, { stored, colour: firstColour + i }));
    rows.push(...own);
    const stuck = round.attempts.at(-1).id == null;
    const rest = [isolated(round.rest), round.left > [...round.rest].length && "…"];
    return el(
      "section",
      { class: `round${stuck ? " stuck" : ""}` },
      el(
        "p",
        { class: "rest" },
        el("span", { class: "muted" }, round.start ? "What is left: " : "The word: "),
        rest,
      ),
      el("ol", {}, own),
      stuck && el("p", { class: "dead-end" }, "Nothing matches."),
    );
  });

  /** @param {number} step */
  function onStep(step) {
    rows.forEach((row, i) => {
      row.classList.toggle("later", i > step);
      row.classList.toggle("current", i === step && step < rows.length - 1);
    });
    for (const column of columns)
      column.classList.toggle("later", !column.querySelector(".attempt:not(.later)"));
    memory.step = step;
    return rows[step].matches(".found")
      ? "Found: take it, and go on after it"
      : step < rows.length - 1
        ? "Not in the vocabulary: drop the last character"
        : "Not in the vocabulary, and nothing is left to drop";
  }

  const last = rows.length - 1;
  const controls = player({ last, start: memory.step ?? last, noun: "Lookup", pause: PAUSE_MS, onStep });
  return [last > 0 && controls.node, el("div", { class: "rounds" }, columns)];
}
