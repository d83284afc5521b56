import type { Token } from "../elements/types";
import type { OnSelect, TokensPart, TokensPayload, TokensView } from "../encode/types";
import type { ExplanationPayload, ExplanationView } from "../explain/model/types";

export interface Piece {
  text: string;
  start?: number | null;
  end?: number | null;
  /** The source position of each character. It is left out if the positions count up from `start`. */
  positions?: (number | null)[];
  colour?: number;
  /** The id, if the piece is an added token. */
  id?: number;
  /** The characters that a round trip lost or added. */
  marked?: number[];
}

/** The output of a step: pieces before the model and in the decoder, and tokens in between. */
export interface StepOutput {
  pieces?: Piece[];
  boxed?: boolean;
  /** "final" means the tokens of the part, which are sent only once. */
  tokens?: Token[] | "final";
  count?: number | null;
  more?: boolean | number;
}

export interface Step {
  key: string;
  stage: string;
  title: string;
  group: string;
  summary: string;
  error: string | null;
  changed: boolean;
  path: string | null;
  json: string | null;
}

/** One step that changes the text in a round trip, and the first of the `count` places where it does. */
export interface RoundTripCause {
  sentence: string;
  path: string;
  count: number;
  places: { original: string; decoded: string; start: number; end: number }[];
}

export interface TracePart extends TokensPart {
  /** One entry for each step. It is null if the step changed nothing. */
  /** A preview may have none. */
  stages?: (StepOutput | null)[];
  /** A trace that starts from ids has no round trip. */
  roundTrip?: {
    text: StepOutput;
    decoded: StepOutput;
    same: boolean;
    verdict: string;
    /** Null until the script asks for them, because they are slow to find at every keystroke. */
    causes: RoundTripCause[] | null;
  };
}

/** A tab under the tokens. `explains` is true if its content is about the selection. */
export type Panel = { key: string; title: string; explains?: boolean };

export interface TracePayload extends TokensPayload {
  steps: Step[];
  panels: Panel[];
  parts: TracePart[];
}

export interface ExplainedPayload extends TracePayload {
  explanations: ExplanationPayload[];
  /** For each word: its span, the index of its explanation, and where its later parts start. */
  words: [start: number, end: number, explanation: number, ...partStarts: number[]][];
  firstWord: number;
}

export interface TraceView extends TokensView {
  lower?: HTMLElement;
  lowerTimer?: number;
  explained?: ExplanationView & { at?: number; page?: number };
}

export type StepperContext = { part: TracePart; view: TraceView; onSelect: OnSelect; onDraw(): void };
