import type { ChatToken, Finding } from "../types";

export type TextPiece = { text: string; differs: boolean };
/** A row has a cell for each side. `skipped` counts the equal rows that are left out before it. */
export type Row<Item> = { cells: Item[][]; same: boolean; skipped: number };

export type AlignedPayload = {
  verdict: string;
  good: boolean;
  sides: { name: string; summary: string; inferred: boolean }[];
  /** False if there are only tokens, as with the user's own ids. */
  hasText: boolean;
  form: "text" | "tokens";
  text: Row<TextPiece>[];
  tokens: Row<ChatToken>[];
  page: number;
  pages: number;
  findings: Finding[];
};
