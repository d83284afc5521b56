import type { Selection, View } from "../browser/types";
import type { Token } from "../elements/types";

export type CopyIdsPayload = { ids: number[] };

/** `more` counts the tokens that are left out. */
export type TokensPart = { page: number; label: string; tokens: Token[]; more?: number };

export interface TokensPayload {
  figures: { value: number | string; label: string; tone?: "good" | "bad" | "" }[];
  notes: string[];
  pages: number;
  parts: TokensPart[];
}

export type OnSelect = (span: Selection, event: MouseEvent | KeyboardEvent) => void;
export type TokensView = View & { showDetail?(pointed?: Token): void; drawnTokens?: Token[] };
