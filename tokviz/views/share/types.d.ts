export type LinkPayload = { address: string };
