// Reads JSON with the position of every value, and changes single values in its text. Everything else in the
// text stays as it was typed: spacing, key order, escapes and numbers such as 1.0. Nothing here uses the DOM.

/**
 * A value and its span in UTF-16 units. In an object, `key` is its name and `from` is where that name starts.
 * @typedef {{ key: string | number | null, from: number, start: number, end: number, members?: JsonNode[],
 *   isList?: boolean, string?: string }} JsonNode
 */

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]|[^\s,:[\]{}"]+/g;

/** Return the tree of a JSON text, or null if the text is not valid JSON. @param {string} text */
export function readJson(text) {
  try {
    JSON.parse(text.replace(/^\ufeff/, ""));
  } catch {
    return null;
  }
  /** @type {JsonNode[]} */
  const open = [{ key: null, from: 0, start: 0, end: 0, members: [], isList: true }];
  /** @type {{ key: string, from: number } | null} */
  let name = null;
  for (const { 0: token, index: start } of text.matchAll(TOKEN)) {
    const parent = open.at(-1);
    if (token === "]" || token === "}") open.pop().end = start + 1;
    else if (!parent.isList && !name) name = { key: JSON.parse(token), from: start };
    else {
      /** @type {JsonNode} */
      const node = { ...(name ?? { key: parent.members.length, from: start }), start, end: start + token.length };
      name = null;
      parent.members.push(node);
      if (token[0] === '"') node.string = JSON.parse(token);
      else if (token === "[" || token === "{") open.push(Object.assign(node, { members: [], isList: token === "[" }));
    }
  }
  return open[0].members[0];
}

/** Return an object's member. Of two with one name the last counts, as in Python. @param {JsonNode} node @param {string} key */
export const member = (node, key) => node.members?.findLast((each) => each.key === key);

/** Return the text with `json` in the place of a value. @param {string} text @param {JsonNode} node @param {string} json */
export const withValue = (text, node, json) => text.slice(0, node.start) + json + text.slice(node.end);

/**
 * Return the text with `json` as member `index` of a list or an object, spaced like the other members.
 * @param {string} text @param {JsonNode} parent @param {number} index @param {string} json
 */
export function withMember(text, parent, index, json) {
  const { members } = parent;
  if (!members.length) return text.slice(0, parent.start + 1) + json + text.slice(parent.start + 1);
  const gap = `,${text.slice(parent.start + 1, members[0].from) || " "}`;
  const at = index < members.length ? members[index].from : members.at(-1).end;
  return text.slice(0, at) + (index < members.length ? json + gap : gap + json) + text.slice(at);
}

/** Return the text without member `index`. @param {string} text @param {JsonNode} parent @param {number} index */
export function withoutMember(text, { members, start, end }, index) {
  if (members.length === 1) return text.slice(0, start + 1) + text.slice(end - 1);
  if (index === members.length - 1) return text.slice(0, members[index - 1].end) + text.slice(members[index].end);
  return text.slice(0, members[index].from) + text.slice(members[index + 1].from);
}

/** Return the text with members `index` and `index + 1` exchanged. @param {string} text @param {JsonNode} parent @param {number} index */
export function withSwap(text, { members }, index) {
  const [a, b] = [members[index], members[index + 1]];
  const parts = [[0, a.from], [b.from, b.end], [a.end, b.from], [a.from, a.end], [b.end, text.length]];
  return parts.map(([from, to]) => text.slice(from, to)).join("");
}
