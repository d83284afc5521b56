// Finds the tokens that only make sense together: parts of one character, grapheme or joined-up word.
import { graphemes, isAscii, utf8 } from "./text.js";

const CURSIVE = "[\\p{L}&&[\\p{scx=Arabic}\\p{scx=Syriac}\\p{scx=Nko}\\p{scx=Mongolian}]]";
const [ENDS_CURSIVE, STARTS_CURSIVE] = [
  new RegExp(`${CURSIVE}\\p{M}*$`, "v"),
  new RegExp(`^${CURSIVE}`, "v"),
];
// A cluster cannot wrap, so a long one is broken: between characters if possible, else anywhere.
const [LONG_CLUSTER, LONGEST_CLUSTER] = [18, 24];
const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

export const bytesOf = (token) => token.bytes ?? [...utf8(token.text)];

// Bytes as [{ text, size }] for whole characters and [{ byte, size: 1 }] for the rest.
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

// The byte offsets at which `parts` can be cut without harm to the look of the text.
function cleanCuts(parts) {
  // A stray byte counts as a control character: one byte long, and a grapheme of its own.
  const all = graphemes(parts.map((part) => part.text ?? "\0").join(""));
  const cuts = new Set();
  let at = 0;
  all.forEach((grapheme, i) => {
    at += utf8(grapheme).length;
    if (!(ENDS_CURSIVE.test(grapheme) && STARTS_CURSIVE.test(all[i + 1] ?? ""))) cuts.add(at);
  });
  return cuts;
}

function clustersOfRun(run) {
  if (run.every((token) => !token.bytes && isAscii(token.text))) {
    return run.map((token) => ({ tokens: [token], text: token.text }));
  }
  const parts = readBytes(run.flatMap(bytesOf));
  const cuts = cleanCuts(parts);
  const clusters = [];
  let [open, end, read, next] = [null, 0, 0, 0];
  for (const token of run) {
    if (!open) clusters.push((open = { tokens: [], text: "" }));
    open.tokens.push(token);
    end += bytesOf(token).length;
    for (; read < end; read += parts[next++].size) open.text += parts[next].text ?? "";
    const size = open.tokens.length;
    if (cuts.has(end) || (size >= LONG_CLUSTER && read === end) || size >= LONGEST_CLUSTER) open = null;
  }
  // Where a joined-up word had to be broken, its letters keep the shapes that they have inside it.
  clusters.slice(1).forEach((cluster, i) => {
    cluster.joinsLast = clusters[i].joinsNext =
      ENDS_CURSIVE.test(clusters[i].text) && STARTS_CURSIVE.test(cluster.text);
  });
  return clusters;
}

const touches = (left, right) => !left.kind && !right.kind && !right.apart && !(right.start > left.end);

// Token records as [{ tokens, text }], where `text` is what the tokens spell together.
export function clusters(tokens) {
  const runs = [];
  tokens.forEach((token, i) =>
    i && touches(tokens[i - 1], token) ? runs.at(-1).push(token) : runs.push([token]),
  );
  return runs.flatMap(clustersOfRun);
}
