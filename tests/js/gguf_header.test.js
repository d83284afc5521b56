import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { withoutWeights } from "../../tokviz/ui/widgets/gguf_header.js";

const LIMIT = 8_000_000;
// The gguf package wrote this file, which has no weights and so ends with its header.
const SAMPLE = readFileSync(new URL("../../sample_configs/gguf.gguf", import.meta.url));
const WEIGHTS = new Uint8Array(10_000_000).fill(255);

const u32 = (value) => new Uint32Array([value]);
const u64 = (value) => new BigUint64Array([BigInt(value)]);
const oneKey = (...value) => new Blob(["GGUF", u32(3), u64(0), u64(1), u64(1), "k", ...value]);
const slice = (...parts) => withoutWeights(new File(parts, "model.gguf"), LIMIT);

test("the header is kept under the file's name, and the weights are left out", async () => {
  const header = await slice(SAMPLE, WEIGHTS);
  assert.equal(header.name, "model.gguf");
  assert.deepEqual(Buffer.from(await header.arrayBuffer()), SAMPLE);
});

test("a header that is longer than the first read is found", async () => {
  const header = oneKey(u32(9), u32(12), u64(700_000), new Float64Array(700_000));
  assert.equal((await slice(header, WEIGHTS)).size, header.size);
});

test("other files are unchanged", async () => {
  for (const text of ["", "GGUF", "GGUF is a format", '{"model": {}}']) {
    const file = new File([text], "notes.gguf");
    assert.equal(await withoutWeights(file, LIMIT), file);
  }
});

test("a truncated file is sent whole", async () => {
  for (const size of [8, 23, 24, 100, SAMPLE.length - 1]) {
    assert.equal((await slice(SAMPLE.subarray(0, size))).size, size);
  }
});

test("a damaged header is sent up to the limit", async () => {
  const values = [
    [u32(8), u64(2 ** 60)],
    [u32(9), u32(8), u64(2 ** 60)],
    [u32(9), u32(9), u64(0)],
    [u32(77)],
  ];
  for (const value of values) assert.equal((await slice(oneKey(...value), WEIGHTS)).size, LIMIT);
});
