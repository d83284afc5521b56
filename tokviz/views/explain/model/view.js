// How the model cut one word: the word, its tokens, and the model's own picture of the decisions.
import { attempts } from "./attempts.js";
import { count, el, number, pager } from "../../core/core.js";
import { bringIntoSight } from "../../elements/scroll_into_view.js";
import { headline } from "../headline.js";
import { lattice } from "./lattice.js";
import { merging } from "./merging.js";
import { symbol } from "../../elements/inline_token.js";

const PART_NOTES = {
  BPE: "A long word is shown in parts. The merges of other parts fall between these, and change none of them.",
  Unigram: "A long word is shown in parts. Probabilities are among the ways to cut this part.",
};

function nearest(entries, { stored }) {
  if (!entries.length) return el("p", { class: "muted" }, "No entry of the vocabulary resembles it.");
  const entry = (token) =>
    el("li", {}, symbol(token, { stored }), el("span", { class: "muted" }, `id ${token.id} · ${count(token.distance, "edit")} away`));
  return [el("p", { class: "muted" }, "The nearest entries of the vocabulary:"), el("ul", { class: "nearest" }, entries.map(entry))];
}

function picture(part, options) {
  const tooMany = (part.merging ?? part.lattice)?.tooMany;
  if (tooMany) return el("p", { class: "note" }, `This token is made of ${number(tooMany)} symbols, too many to draw.`);
  if (part.merging) return merging(part.merging, options);
  if (part.lattice) return lattice(part.lattice, options);
  if (part.rounds) return attempts(part.rounds, options);
  return part.nearest && nearest(part.nearest, options);
}

function heading(data, part, view, { stored, firstColour }) {
  // Byte-level letters hide what a word says, so the text stands beside them.
  const reading = stored && part.reading.trim() !== part.word.replaceAll("Ġ", " ").trim() && data.byteLevel && part.reading.trim();
  return headline(view, stored ? part.word : part.reading, { ...part, reading: reading || null, firstColour });
}

// The explanation with one `page` of its word. `onPage(page)` is asked for another.
export function explanation(data, view, { page, onPage }) {
  const part = data.parts.find((part) => part.page === page) ?? data.parts[0];
  // The player keeps its place until the word is another.
  const key = JSON.stringify([part.word, part.page, part.tokens]);
  if (view.played?.key !== key) view.played = { key };
  const options = { stored: view.state.stored, firstColour: part.tokens[0]?.index ?? 0, memory: view.played };
  const pages = view.live ? data.pages : data.parts.length;
  const cutShort = pages < data.pages && ` Only the first ${count(pages, "part")} of ${number(data.pages)} can be shown here.`;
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

export function render(data, view) {
  bringIntoSight(view);
  // Merges and lookups work on the stored form, so it is shown first.
  view.state.stored ??= true;
  const onPage = (page) => {
    view.send({ page });
    if (!view.live) view.redraw();
  };
  return explanation(data, view, { page: view.state.page, onPage });
}
