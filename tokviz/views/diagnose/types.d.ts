import type { View } from "../browser/types";
import type { Token } from "../elements/types";

/** `chars` is the source text of a byte token. */
export type AlignedToken = Token & { chars?: string };
/** A token of each list. Null is a gap. */
export type AlignedColumn = { ours: AlignedToken | null; theirs: AlignedToken | null; same: boolean };
export type DiagnosePart = { page: number; label: string; columns: AlignedColumn[]; next: number | null };
export type FirstDifference = {
  label: string;
  before: string;
  at: string;
  after: string;
  span: [number, number];
};
export type Change = { cause: string; differs: string; field: string; here: string; there: string };
export type Hypothesis = { changes: Change[]; proven: boolean; evidence: string; replays: boolean };
/** If no text separates the ties, `text` is null and `literal` says so. `ids` has each tie's prediction. */
export type Separation = { text: string | null; literal: string; ids: number[][] };
export type TextChange = { before: string; ours: string; theirs: string; after: string };

export interface DiagnosePayload {
  matches: boolean;
  /** The ids match, but another field differs. */
  failed: boolean;
  summary: string;
  /** The name of the other list of ids. */
  theirs: string;
  sizes: [number, number];
  differences: number;
  place: FirstDifference | null;
  explanations: Hypothesis[];
  separation: Separation;
  textChanges: TextChange[];
  /** The explanation whose replay is open. */
  opened: number | null;
  clues: string[];
  notes: string[];
  pages: number;
  parts: DiagnosePart[];
}

export type DiagnoseView = View & { revealed?: DiagnosePart };
