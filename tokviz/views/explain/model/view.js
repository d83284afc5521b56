// How the model split one word: the word, its tokens, and a picture of the model's decisions.
/** @import { View } from "../../browser/types" */
/** @import { FormView } from "../../elements/types" */
/** @import { ExplanationPart, ExplanationPayload, ExplanationView, NearToken, PictureOptions } from "./types" */
import { attempts } from "./attempts.js";
import { pager } from "../../browser/controls.js";
import { count, el, number } from "../../browser/dom.js";
import { bringIntoSight } from "../../elements/scroll_into_view.js";
import { headline } from "../headline.js";
import { lattice } from "./lattice.js";
import { merging } from "./merging.js";
import { symbol } from "../../elements/inline_token.js";

/** @type {Record<string, string>} */
const PART_NOTES = {
  BPE: "A long word is shown in parts. The merges of other parts fall between these, and change none of them.",
  Unigram: "A long word is shown in parts. Probabilities are among the ways to split this part.",
};

/** @param {NearToken[]} entries @param {PictureOptions} options */
function nearest(entries, { stored }) {
  if (!entries.length) return el("p", { class: "muted" }, "No entry of the vocabulary resembles it.");
  /** @param {NearToken} token */
  const entry = (token) =>
    el(
      "li",
      {},
      symbol(token, { stored }),
      el("span", { class: "muted" }, `id ${token.id} · ${count(token.distance, "edit")} away`),
    );
  return [
    el("p", { class: "muted" }, "The nearest entries of the vocabulary:"),
    el("ul", { class: "nearest" }, entries.map(entry)),
  ];
}

/** @param {ExplanationPart} part @param {PictureOptions} options */
function picture(part, options) {
  const drawn = part.merging ?? part.lattice;
  if (drawn && "tooMany" in drawn)
    return el(
      "p",
      { class: "note" },
      `This token is made of ${number(drawn.tooMany)} symbols, too many to draw.`,
    );
  if (drawn && "nodes" in drawn) return merging(drawn, options);
  if (drawn && "edges" in drawn) return lattice(drawn, options);
  if (part.rounds) return attempts(part.rounds, options);
  return part.nearest && nearest(part.nearest, options);
}

/**
 * @param {ExplanationPayload} data @param {ExplanationPart} part @param {FormView} view
 * @param {PictureOptions} options
 */
function heading(data, part, view, { stored, firstColour }) {
  // Byte-level characters are hard to read, so the text is shown beside them.
  const reading =
    stored &&
    part.reading.trim() !== part.word.replaceAll("Ġ", " ").trim() &&
    data.byteLevel &&
    part.reading.trim();
  return headline(view, stored ? part.word : part.reading, {
    ...part,
    reading: reading || null,
    firstColour,
  });
}

/**
 * Return the player's memory for a word. The step is also in the view's state, so that links and reloads keep it.
 * @param {string} key @param {ExplanationView} view
 */
function playerMemory(key, view) {
  const isFirstWord = !view.played;
  let step = isFirstWord && typeof view.state.step === "number" ? view.state.step : undefined;
  if (!isFirstWord && view.state.step != null) view.keep({ step: null });
  return {
    key,
    get step() {
      return step;
    },
    set step(next) {
      if (step !== undefined && next !== step) view.keep({ step: next });
      step = next;
    },
  };
}

/**
 * Return the explanation of one `page` of the word. The pager calls `onPage` to get another.
 * @param {ExplanationPayload} data @param {ExplanationView} view
 * @param {{ page?: number, onPage: (page: number) => void }} options
 */
export function explanation(data, view, { page, onPage }) {
  const part = data.parts.find((part) => part.page === page) ?? data.parts[0];
  // The player keeps its step until the word changes.
  const key = JSON.stringify([part.word, part.page, part.tokens]);
  if (view.played?.key !== key) view.played = playerMemory(key, view);
  const options = { stored: view.state.stored, firstColour: part.tokens[0]?.index ?? 0, memory: view.played };
  const pages = view.live ? data.pages : data.parts.length;
  const cutShort =
    pages < data.pages &&
    ` Only the first ${count(pages, "part")} of ${number(data.pages)} can be shown here.`;
  const body = picture(part, options);
  return el(
    "section",
    { class: "explanation", "data-model": data.model },
    heading(data, part, view, options),
    el("p", { class: "summary" }, data.model && el("b", {}, `${data.model}. `), data.summary),
    data.notes.map((note) => el("p", { class: "note" }, note)),
    pager(part.page, pages, part.label, onPage),
    body && el("div", { class: "card picture" }, body),
    data.pages > 1 && el("p", { class: "legend" }, PART_NOTES[data.model], cutShort),
  );
}

/** @param {ExplanationPayload} data @param {View} view */
export function render(data, view) {
  bringIntoSight(view);
  // Merges and lookups work on the stored form, so it is shown first.
  view.state.stored ??= true;
  /** @param {number} page */
  const onPage = (page) => {
    view.send({ page });
    if (!view.live) view.redraw();
  };
  return explanation(data, view, { page: view.state.page, onPage });
}
