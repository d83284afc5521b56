import type { TablePage, Token } from "../elements/types";
import type { MergeTree } from "../explain/model/types";

export interface VocabularyRow extends Token {
  hex: string;
  /** The size in bytes, and the length in characters. */
  size: number;
  length: number;
  script: string;
  /** The kind of entry, as the table names it. */
  sort: string;
  /** The merge rank or the score. */
  weight: number | null;
}

export interface TablePayload extends TablePage {
  rows: VocabularyRow[];
  found: number;
  size: number;
  weight: "rank" | "score" | null;
  sort: string | null;
  descending: boolean;
  filters: Record<string, string>;
  note: string | null;
  empty: string;
  /** The tokens of a searched text that is not one token. */
  spelling: Token[];
  spelling_count: number;
  spelling_label: string;
  kinds: Record<string, string>;
}

export interface CardPayload {
  token: VocabularyRow;
  weight: "rank" | "score" | null;
  about: string;
  characters: { char: string | null; hex: string; name: string }[];
  reach: { verdict: "reached" | "unreachable" | "none found"; reason: string };
  has_text: boolean;
  tree: MergeTree | null;
  variants: Token[];
  built: Token[];
  built_count: number;
}

export type OverlapToken = (Token & { script: string }) | null;

export interface OverlapPayload extends TablePage {
  verdict: [headline: string, message: string] | null;
  groups: Record<string, [label: string, size: number]>;
  group: string;
  /** Another group that has a better match for the search. */
  better: string | null;
  rows: [a: OverlapToken, b: OverlapToken][];
  found: number;
  filters: Record<string, string>;
}
