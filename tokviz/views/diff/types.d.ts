import type { Token } from "../elements/types";

/** `before` and `after` count the tokens that are left out. */
export type ProofSide = {
  name: string;
  tokens: Token[];
  before?: number;
  after?: number;
  note: string | null;
};
export type Proof = {
  text: string | null;
  title: string;
  message: string;
  proven: boolean;
  sides: ProofSide[];
};
export type Setting = [stage: string, subject: string, path: string, a: string, b: string];
export type DiffPayload = { proofs: Proof[]; note?: string | null; config?: Setting[] };
