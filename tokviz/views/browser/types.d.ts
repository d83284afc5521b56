// The types that all views share. Only the type checker reads the .d.ts files.
import type { Token } from "../elements/types";

/** What `el` and `replace` accept as a child. Values that are null, undefined or false are left out. */
export type Child = Node | string | number | boolean | null | undefined | readonly Child[];

type Handler = { handle(event: Event): unknown }["handle"];
export type Attributes = Record<string, string | number | boolean | null | undefined | Handler>;

/** A span of the source text, in code points. If a token is selected, `index` and `id` identify it. */
export type Selection = { start?: number | null; end?: number | null; index?: number; id?: number | null };

/** The reader's choices. Share links store some of these keys, so do not rename them. */
export interface State {
  /** Whether tokens are shown in stored form. */
  stored?: boolean;
  page?: number;
  selection?: Selection;
  /** The key of the open tab under a trace. */
  panel?: string;
  /** The key or number of the step in a stepper or player. */
  step?: string | number;
  /** Whether a step's JSON is unfolded. */
  json?: boolean;
  /** The filter and the current row of a comparison. */
  show?: string;
  row?: number | "first" | "last" | null;
  /** Whether a token card lists all of its characters. */
  unfolded?: boolean;
}

/** The second argument of `render`. It lasts while the view is on the page, across payloads. */
export interface View {
  root: HTMLElement;
  /** False in files and notebooks, where nothing reaches Python. */
  live: boolean;
  /** The current payload. */
  data: object | null;
  /** The state survives new payloads, and page switches in the app. */
  state: State;
  /** Change the state without rerunning Python. Python gets the change when the focus leaves the view. */
  keep(changes: State): void;
  /** Change the state and rerun Python now, for example to get another part of a long text. */
  send(changes?: State): void;
  /** Send an event and rerun Python. Python reads the event with `bridge.take_event`. */
  emit(name: string, value: unknown): void;
  /** Go to a token's card. `side` is "b" for a token of tokenizer B. */
  openCard(token: Token, side?: string): void;
  /** Call `render` again. */
  redraw(): void;
  /** A script may set this, to measure or mark nodes after they are on the page. */
  afterDraw?: () => void;
  host: Host | null;
  /** The last revision and payload text that the app sent. */
  revision?: number;
  json?: string;
  /** Whether the payload is a live preview. The state, such as a selection, then belongs to an older text. */
  isPreview?: boolean;
}

export type LiveRoute = {
  address: string;
  /** The editors that the view follows, each with the number of its last message that the payload includes. */
  editors: Record<string, number>;
  /** The most characters that a message can have. */
  limit: number;
};

/** What the live view and the editors know about each other. */
export interface LivePage {
  view: {
    root: HTMLElement;
    route: LiveRoute;
    /** Draw a payload from the live route. */
    preview(json: string): void;
    /** Draw the latest payload from Streamlit, unless a newer preview is on screen. */
    catchUp(): void;
  } | null;
  /** Return whether the latest payload from Streamlit is at least as new as every preview. */
  isCurrent(): boolean;
  connect(): void;
}

export type Render = (data: View["data"], view: View) => Child;

/** The connection from a view to the app. */
export interface Host {
  send(state?: State): void;
  emit(event: { name: string; value: unknown }): void;
}

/** What Streamlit passes to a component. bridge.py builds `data`. */
export interface Component {
  parentElement: ShadowRoot & { tokvizView?: View };
  data: {
    key: string;
    json: string;
    cards: boolean;
    live: LiveRoute | null;
    state: State;
    revision: number;
    changedAt: Record<string, number>;
  };
  setStateValue(name: string, value: unknown): void;
  setTriggerValue(name: string, value: unknown): void;
}

declare global {
  /** The properties that the scripts add to elements. */
  interface HTMLElement {
    /** Set by `link`. */
    sourceSpan?: [number, number];
    /** Set by `lazyBlock` until the block is filled. */
    fill?: (() => void) | null;
    /** The record of a token chip. */
    token?: Token;
    /** The last token in a lazy block of a token strip. */
    last?: Token;
    /** In a comparison, 0 for a chip of tokenizer A and 1 for a chip of B. */
    side?: number;
  }

  // The scripts select only HTML elements.
  interface ParentNode {
    querySelector(selectors: string): HTMLElement | null;
    querySelectorAll(selectors: string): NodeListOf<HTMLElement>;
  }
  interface Element {
    closest(selectors: string): HTMLElement | null;
  }
}
