import type { Scrollable, Token } from "../elements/types";

export type WhatIfSide = { tokens: Token[]; count: number; decoded: string };

export interface WhatIfPayload extends Scrollable {
  sides: [original: WhatIfSide, edited: WhatIfSide];
  edits: string[];
  sameIds: boolean;
  sameColumns: boolean;
  part: string | null;
}
