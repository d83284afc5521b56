import type { View } from "../browser/types";
import type { Token } from "../elements/types";

export type Agreement = "same" | "same_pieces" | "different";
export type CompareSide = { name: string; tokens: number; unknown: number; label: string };

/** One or more aligned rows. A line of special tokens or padding has no text. */
export interface CompareLine {
  row: number;
  rows: number;
  kind: Agreement;
  start?: number;
  text?: string;
  more?: number;
  cells: { tokens: Token[]; more: number }[];
}

export interface ComparePart {
  page: number;
  label: string;
  lines: CompareLine[];
  /** How many rows of each kind are on earlier pages. */
  earlier: number[];
  /** The nearest pages that have a difference. */
  previous: number | null;
  next: number | null;
}

export interface StageOutput {
  steps: { name: string | null; summary: string; changed: boolean }[];
  pieces: { text: string; id: number | null; differs: boolean }[];
  /** How many pieces are left out on each side. */
  before: number;
  after: number;
}
export type StagePair = { stage: string; same: boolean; first: boolean; cells: StageOutput[] };

export interface ComparePayload {
  sides: CompareSide[];
  same: boolean;
  counts: Record<Agreement, number>;
  show: string;
  pages: number;
  parts: ComparePart[];
  stages: StagePair[];
  notes: string[];
}

export interface CompareView extends View {
  markCurrent?(scroll: boolean): void;
  showDetail?(pointed?: { token: Token; side: number } | null, pick?: boolean): void;
}
