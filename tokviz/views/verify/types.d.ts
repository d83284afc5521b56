import type { TablePage } from "../elements/types";

export interface GoldenCase {
  index: number;
  number: number;
  key: string;
  status: "pass" | "fail" | "decoded";
  text: string;
  cause: string | null;
  message: string | null;
  /** True if the case has a text, so that it can be diagnosed. */
  opens: boolean;
}

export interface VerifyPayload extends TablePage {
  heading: string[] | null;
  groups: [name: string, size: number][];
  group: string;
  severalLists: boolean;
  rows: GoldenCase[];
}
