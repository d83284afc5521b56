import type { ProofSide } from "../diff/types";

export type Example = { text: string; causes: string[]; reason: string; sides: ProofSide[] };

export type ParityRow = {
  label: string;
  /** The source or the environment, where rows differ in those. */
  name: string;
  state: "reference" | "same" | "differs" | "failed";
  agreement: string;
  error: string | null;
  examples: Example[];
};

export type ParityPayload = { summary: string; rows: ParityRow[]; method: string };
