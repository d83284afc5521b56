// The editors and views on the page. The app reads them as the page closes, to save what the server has not seen.

/** @typedef {{ kind: "editors" | "views", key: string, node: Node, read: () => unknown }} Input */

// Each component has its own copy of this module, so the list must be on the window.
function inputs() {
  const page = /** @type {typeof globalThis & { tokvizInputs?: Map<string, Input> }} */ (globalThis);
  page.tokvizInputs ??= new Map();
  return page.tokvizInputs;
}

/** Add an editor or a view. Its `read` returns undefined if there is nothing to save. @param {Input} input */
export function addInput(input) {
  inputs().set(`${input.kind}/${input.key}`, input);
}

/** Return the value of each input, by kind and key. */
export function readInputs() {
  /** @type {Record<string, Record<string, unknown>>} */
  const values = { editors: {}, views: {} };
  for (const { kind, key, read } of inputs().values()) values[kind][key] = read();
  return values;
}

/** Return a function that drops the inputs that have left the page by now. */
export function forgetClosedInputs() {
  const closed = [...inputs()].filter(([, { node }]) => !node.isConnected);
  return () => {
    for (const [name, input] of closed) if (inputs().get(name) === input) inputs().delete(name);
  };
}
