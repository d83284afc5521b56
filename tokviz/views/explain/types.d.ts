import type { Scrollable, Token } from "../elements/types";

export type CodePoint = { char: string; name: string; letters: string; normalized: string };

export interface LadderPayload extends Scrollable {
  graphemes: string[];
  points: CodePoint[];
  /** Here `start` and `end` count bytes. */
  tokens: Token[];
  byteLevel: boolean;
  notes: string[];
  cut: string | null;
}

export type Gate = { gate: string; blocks: boolean; message: string; path: string };

export interface OneTokenPayload extends Scrollable {
  text: string;
  tokens: Token[];
  more: number;
  summary: string;
  checks: Gate[];
}
