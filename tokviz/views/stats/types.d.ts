export type FigureTable = {
  names: string[];
  labels: string[];
  rows: [label: string, meaning: string, values: string[]][];
};
export type CorpusLine = [corpus: string, line: number, text: string, counts: number[]];
export type LineTable = { names: string[]; labels: string[]; rows: CorpusLine[]; empty: string };
export type StatsPayload = { notes?: string[]; figures?: FigureTable; lines?: LineTable | null };
