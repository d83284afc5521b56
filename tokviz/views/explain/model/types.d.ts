import type { FormView, Scrollable, Token } from "../../elements/types";

/** The first `leaves` nodes are the starting symbols. Each later node is a merge of its two `children`. */
export type MergeTree = { nodes: MergeNode[]; leaves: number };
export type MergeNode = Token & { rank?: number; children?: [number, number] };
/** `ranks["3 4"]` is the rank of the pair of nodes 3 and 4. */
export type Merging = MergeTree & { ranks: Record<string, number> };

/** A null score is infinite. */
export type Edge = Token & { score: number | null };
export type LatticePath = { edges: number[]; score: number | null; probability: number };
export type Lattice = {
  chars: string[];
  edges: Edge[];
  hidden: number;
  paths: LatticePath[];
  pathCount: number;
};

/** One WordPiece lookup. `skipped` counts the lookups before it that are left out. */
export type Attempt = Token & { skipped: number };
export type AttemptRound = { start: number; rest: string; left: number; attempts: Attempt[] };

export type NearToken = Token & { distance: number };

/** Sent in place of a picture that has too many symbols to draw. */
export type TooMany = { tooMany: number };

export interface ExplanationPart {
  page: number;
  start: number;
  label: string;
  word: string;
  reading: string;
  tokens: Token[];
  more: number;
  merging?: Merging | TooMany;
  lattice?: Lattice | TooMany;
  rounds?: AttemptRound[];
  nearest?: NearToken[];
}

export interface ExplanationPayload extends Scrollable {
  /** Null if the model never saw the text. */
  model: string | null;
  byteLevel: boolean;
  summary: string;
  notes: string[];
  pages: number;
  parts: ExplanationPart[];
}

/** The player's step, and the word that it belongs to. */
export type Played = { key: string; step?: number };
export type PictureOptions = { stored: boolean; firstColour: number; memory: Played };
export type ExplanationView = FormView & { live: boolean; played?: Played };
