// Groups the tokens that must be drawn together: the parts of one character, grapheme or cursive word.
/** @import { BytePart, Cluster, Token } from "./types" */
import { graphemes, isAscii, utf8 } from "./text.js";

const CURSIVE = "[\\p{L}&&[\\p{scx=Arabic}\\p{scx=Syriac}\\p{scx=Nko}\\p{scx=Mongolian}]]";
const [ENDS_CURSIVE, STARTS_CURSIVE] = [
  new RegExp(`${CURSIVE}\\p{M}*$`, "v"),
  new RegExp(`^${CURSIVE}`, "v"),
];
// A cluster cannot wrap, so a long one is split. The split is between two characters if possible.
const [LONG_CLUSTER, LONGEST_CLUSTER] = [18, 24];
const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** @param {Token} token */
export const bytesOf = (token) => token.bytes ?? [...utf8(token.text)];

/**
 * Split bytes into whole characters and stray bytes.
 * @param {number[]} bytes
 */
export function readBytes(bytes) {
  const parts = [];
  for (let at = 0; at < bytes.length; at += parts.at(-1).size) {
    const size = bytes[at] >= 0xf0 ? 4 : bytes[at] >= 0xe0 ? 3 : bytes[at] >= 0xc0 ? 2 : 1;
    try {
      parts.push({ text: decoder.decode(Uint8Array.from(bytes.slice(at, at + size))), size });
    } catch {
      parts.push({ byte: bytes[at], size: 1 });
    }
  }
  return parts;
}

/**
 * Return the byte offsets at which `parts` can be split without changing how the text looks.
 * @param {BytePart[]} parts
 */
function cleanCuts(parts) {
  // NUL replaces each stray byte, because NUL is also one byte long and a grapheme of its own.
  const all = graphemes(parts.map((part) => part.text ?? "\0").join(""));
  const cuts = new Set();
  let at = 0;
  all.forEach((grapheme, i) => {
    at += utf8(grapheme).length;
    if (!(ENDS_CURSIVE.test(grapheme) && STARTS_CURSIVE.test(all[i + 1] ?? ""))) cuts.add(at);
  });
  return cuts;
}

/** @param {Token[]} run @returns {Cluster[]} */
function clustersOfRun(run) {
  if (run.every((token) => !token.bytes && isAscii(token.text))) {
    return run.map((token) => ({ tokens: [token], text: token.text }));
  }
  const parts = readBytes(run.flatMap(bytesOf));
  const cuts = cleanCuts(parts);
  /** @type {Cluster[]} */
  const clusters = [];
  /** @type {Cluster | null} */
  let open = null;
  let [end, read, next] = [0, 0, 0];
  for (const token of run) {
    if (!open) {
      open = { tokens: [], text: "" };
      clusters.push(open);
    }
    open.tokens.push(token);
    end += bytesOf(token).length;
    for (; read < end; read += parts[next++].size) open.text += parts[next].text ?? "";
    const size = open.tokens.length;
    if (cuts.has(end) || (size >= LONG_CLUSTER && read === end) || size >= LONGEST_CLUSTER) open = null;
  }
  // If a cursive word was split, its letters must keep the shapes that they have inside the word.
  clusters.slice(1).forEach((cluster, i) => {
    cluster.joinsLast = clusters[i].joinsNext =
      ENDS_CURSIVE.test(clusters[i].text) && STARTS_CURSIVE.test(cluster.text);
  });
  return clusters;
}

/**
 * Return whether two neighbours are ordinary tokens with no source text between them.
 * @param {Token} left @param {Token} right
 */
const touches = (left, right) => !left.kind && !right.kind && !right.apart && !(right.start > left.end);

/**
 * Group the neighbours for which `belong(previous, next)` is true.
 * @template Item
 * @param {Item[]} items @param {(previous: Item, next: Item) => boolean} belong
 */
export function grouped(items, belong) {
  /** @type {Item[][]} */
  const groups = [];
  items.forEach((item, i) => {
    if (i && belong(items[i - 1], item)) groups.at(-1).push(item);
    else groups.push([item]);
  });
  return groups;
}

/**
 * Group tokens into clusters. A cluster's `text` is the text that its tokens represent together.
 * @param {Token[]} tokens
 */
export function clusters(tokens) {
  return grouped(tokens, touches).flatMap(clustersOfRun);
}
