export type RowGroup = {
  code: string;
  severity: "error" | "warning" | "note";
  message: string;
  rows: number;
  /** The first rows. `index` counts the examples of all groups, and `place` is a line or a row's number. */
  examples: { index: number; place: string }[];
};

export type AuditPayload = { rows: number; groups: RowGroup[] };
