import assert from "node:assert/strict";
import { test } from "node:test";
import { clusters, readBytes } from "../../tokviz/views/elements/clusters.js";

const texts = (...parts) => parts.map((text) => ({ text }));
const byteTokens = (text) => [...Buffer.from(text)].map((byte) => ({ bytes: [byte] }));
const shape = (tokens) => clusters(tokens).map((cluster) => [cluster.text, cluster.tokens.length]);

test("bytes are read as whole characters and stray bytes", () => {
  assert.deepEqual(readBytes([0x61, 0xc3, 0xa9, 0xe6, 0x9d]), [
    { text: "a", size: 1 },
    { text: "é", size: 2 },
    { byte: 0xe6, size: 1 },
    { byte: 0x9d, size: 1 },
  ]);
});

test("a byte order mark is kept", () => {
  assert.deepEqual(readBytes([0xef, 0xbb, 0xbf]), [{ text: "\ufeff", size: 3 }]);
});

test("the bytes of one character form one cluster", () => {
  assert.deepEqual(shape(byteTokens("a東🤗")), [
    ["a", 1],
    ["東", 3],
    ["🤗", 4],
  ]);
});

test("a combining mark stays with its letter", () => {
  assert.deepEqual(shape(texts("e", "\u0301", "x")), [
    ["e\u0301", 2],
    ["x", 1],
  ]);
});

test("a cursive word stays together", () => {
  assert.deepEqual(shape(texts("مر", "حبا", " a")), [
    ["مرحبا", 2],
    [" a", 1],
  ]);
});

test("a long cursive word is split, and both parts know that they join", () => {
  const [first, second] = clusters(texts(..."ب".repeat(30)));
  assert.equal(first.text + second.text, "ب".repeat(30));
  assert.ok(first.joinsNext && second.joinsLast);
});

test("tokens do not join across a special token, a word start or a gap in the source", () => {
  for (const change of [{ kind: "special" }, { apart: true }, { start: 5 }]) {
    const tokens = [
      { text: "e", end: 1 },
      { text: "\u0301", start: 1, ...change },
    ];
    assert.equal(clusters(tokens).length, 2);
  }
});
