// The link between the app's live view and the editors that redraw it; see ui/live/typing.js.
/** @import { LivePage } from "./types" */

/** Return the link. Each component has its own copy of this module, so the link must be on the window. */
export function livePage() {
  const page = /** @type {typeof globalThis & { tokvizLivePage?: LivePage }} */ (globalThis);
  page.tokvizLivePage ??= { view: null, isCurrent: () => true, connect: () => {} };
  return page.tokvizLivePage;
}
