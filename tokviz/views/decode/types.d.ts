import type { Token } from "../elements/types";
import type { Step, StepOutput } from "../trace/types";

export interface StreamRow {
  token: Token;
  emitted: string;
  alone: string;
  /** The bytes that wait for the rest of a character, in hexadecimal. */
  held: string;
  problem: string | null;
}

export interface ViewPayload {
  /** Null if the page shows the decoded text itself. */
  text: string | null;
  notice: string;
  steps: Step[];
  stages: StepOutput[];
  /** The rows of one page of ids. `first` is the index of the first of them. */
  rows: StreamRow[];
  verdict: string;
  page: number;
  pages: number;
  first: number;
  total: number;
}

export interface DiagnosisPayload {
  matches: boolean;
  summary: string;
  notices: string[];
  /** Both texts around their first difference, in runs that are the same or differ. */
  sides: { label: string; runs: { text: string; differs: boolean }[] }[];
  explanations: { causes: string; changes: { differs: string; there: string }[] }[];
}
