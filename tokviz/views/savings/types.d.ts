export interface SavingRow {
  content: string;
  id: number;
  flags: string[];
  isNewId: boolean;
  hits: number;
  saving: number;
  problems: string[];
}

export interface SavingsPayload {
  summary: string;
  rows: SavingRow[];
  method: string;
}
