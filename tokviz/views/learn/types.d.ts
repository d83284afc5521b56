import type { Token } from "../elements/types";

export type AlphabetPayload = { letters: string; used: number[] };

export type CutsRow = { name: string; count: number; unknown: number; tokens: Token[] };
export type CutsPayload = { rows: CutsRow[]; note: string | null };

export type FieldRow = { name: string; cells?: { text: string; width: number; look: string }[] };
export type TokenTablePayload = { tokens: Token[]; rows: FieldRow[]; note: string | null };

export type WordsPayload = { tokens: Token[]; chosen: [number, number] | null; note: string | null };

/** `joins[i]` is the merge that joins byte `i` to the byte before it. */
export type TrainedWord = { stored: string; bytes: number[]; joins: number[] };
export type PairCount = [left: number, right: number, times: number];
export type TrainingRound = { tokens: number; leaders: PairCount[] };
export type TrainingPayload = {
  vocabulary: Token[];
  rounds: TrainingRound[];
  words: TrainedWord[];
  isWhole: boolean;
};
