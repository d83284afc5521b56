import type { Attributes, View } from "../browser/types";

/** A token as token_chip.py describes it. Source text without a token has only kind, text, start and end. */
export interface Token {
  id?: number | null;
  /** The token as it is written in the vocabulary. */
  stored?: string;
  /** The text that the token represents. If that is not whole characters, `bytes` is given instead. */
  text?: string;
  bytes?: number[];
  /** An ordinary token has no kind. "missing" is an id that is not in the vocabulary. */
  kind?: "special" | "added" | "unknown" | "padding" | "missing" | "dropped" | "cut" | null;
  /** What the model's config uses the token for, such as "eos" and "pad". */
  roles?: string[];
  /** The position in the encoding. */
  index?: number;
  /** How many padding tokens this record represents. */
  count?: number;
  /** The source span, for linked hover. */
  start?: number;
  end?: number;
  /** The offsets that the encoding reports. */
  offsets?: [number, number];
  word?: number | null;
  sequence?: number;
  /** The type id, if it is not 0. */
  type?: number;
  /** The source text of an unknown token. */
  source?: string;
  /** True if the token never joins the one before it. */
  apart?: boolean;
}

/** A whole character, or one byte that is not part of a valid character. */
export type BytePart = { text?: string; byte?: number; size: number };

/** Tokens that are drawn together. `joinsLast` and `joinsNext` mark a line break inside a cursive word. */
export type Cluster = { tokens: Token[]; text: string; joinsLast?: boolean; joinsNext?: boolean };

export type OnToken = (token: Token, event: MouseEvent | KeyboardEvent) => void;

export interface ChipOptions {
  /** Show the stored form. */
  stored?: boolean;
  /** An index into the hues. */
  colour?: number;
  /** False hides the id. */
  ids?: boolean;
  onClick?: OnToken;
  /** True for a second drawing of a token that the view already lists. It gets no data-token-id. */
  echo?: boolean;
}

export interface StripOptions extends ChipOptions {
  /** False hides the word brackets. */
  words?: boolean;
  /** False hides the text above split characters. */
  wholes?: boolean;
  /** False ignores newlines. */
  lines?: boolean;
  /** The name for screen readers. */
  label?: string;
  /** A data-scroll name, which makes the strip a scrolling box. */
  scroll?: string;
}

/** `colour` is an index into the hues. Without it the token is grey. Other keys become attributes. */
export type SymbolOptions = Attributes & { stored?: boolean; colour?: number | null };

/** `onStep` draws a step and returns its caption. */
export type PlayerOptions = {
  last: number;
  start?: number;
  noun: string;
  pause?: number;
  onStep(step: number): string;
};

/** One page of a long table. `search` changes whenever the table has other rows. */
export interface TablePage {
  rows: unknown[];
  first: number;
  page: number;
  pages: number;
  search: string;
  selected?: number | null;
}
export type TableView = View & { revealed?: string };

/** A payload that can ask to be scrolled into view. */
export type Scrollable = { bringIntoSight?: boolean };
export type ScrollingView = View & { data: Scrollable | null; wasInSight?: boolean };

/** The part of a view that the readable/stored switch needs. */
export type FormView = Pick<View, "state" | "keep" | "redraw">;
