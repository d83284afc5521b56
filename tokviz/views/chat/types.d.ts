import type { View } from "../browser/types";
import type { Token } from "../elements/types";

/** What produced a token or a run of text. Lines count from 1. In `messages`, -1 means the tools. */
export type Origin = { lines: number[]; messages: number[]; paths: string[]; injected: boolean };

/** `findings` are indices into the payload's findings. `trained` is null if no labels were given. */
export interface ChatToken extends Token {
  trained: boolean | null;
  origin?: Origin;
  findings?: number[];
  /** In a comparison: the other side does not have this token. */
  differs?: boolean;
}

export type Losses = { shown: { kind: "dropped" | "trimmed"; path: string; text: string }[]; more: number };

/** One role's band. `message` is null if no message has this turn, as with a default system prompt. */
export type Turn = {
  role: string | null;
  message: number | null;
  prompt: boolean;
  tokens: ChatToken[];
  runs: { text: string; origin: Origin }[];
  losses: Losses;
};

/** `page` is the part with the finding's first token, or null if the finding has no tokens. */
export type Finding = {
  code: string;
  severity: "error" | "warning" | "note";
  message: string;
  effect: string;
  fix: string | null;
  lines: number[];
  messages: number[];
  page: number | null;
};

export type Message = { index: number; role: string; fields: { name: string; text: string }[] };
export type ChatPart = { page: number; label: string; turns: Turn[] };

export type ChatPayload = {
  tokens: number;
  trained: number;
  inferred: boolean;
  exact: boolean;
  pages: number;
  parts: ChatPart[];
  pageOfMessage: (number | null)[];
  unplaced: Losses;
  findings: Finding[];
  moreFindings: number;
  template: string;
  /** Null in the app, where the editors show the messages and the template. */
  messages: Message[] | null;
};

/** What the reader points at. `from` says which kind of node that is. */
export type Target = {
  from: "token" | "line" | "message" | "finding";
  lines: number[];
  messages: number[];
  finding?: number;
  /** True if the reader moved the focus there, and not only the pointer. */
  focused?: boolean;
};

/** `pinned` is the index of the token that was clicked. */
export type ChatView = View & { pinned?: number; afterPaging?: (() => void) | null };

declare global {
  interface HTMLElement {
    /** Set by `pointable`. */
    chatTarget?: Target;
  }
}
