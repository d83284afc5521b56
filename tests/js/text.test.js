import assert from "node:assert/strict";
import { test } from "node:test";
import {
  codePoint,
  direction,
  graphemes,
  hex,
  invisibleNames,
  utf8,
  visible,
} from "../../tokviz/views/elements/text.js";

test("graphemes keep emoji sequences and accents whole, but split CR LF", () => {
  assert.deepEqual(graphemes("e\u0301👩\u200d🔬🇯🇵\r\n"), ["e\u0301", "👩\u200d🔬", "🇯🇵", "\r", "\n"]);
});

test("code points and bytes are written in upper-case hex", () => {
  assert.deepEqual([codePoint("é"), codePoint("🤗"), hex(utf8("\né"))], ["U+00E9", "U+1F917", "0A C3 A9"]);
});

test("the first letter decides the direction", () => {
  assert.deepEqual(["1 שלום a", "a שלום", "3.14", " !"].map(direction), ["rtl", "ltr", "number", null]);
});

test("each invisible character is named once", () => {
  const codes = invisibleNames("a\u200bb\u200b\ue000").map((name) => name.match(/U\+\w+/)[0]);
  assert.deepEqual(codes, ["U+200B", "U+E000"]);
});

test("the joiners and selectors of an emoji get no marks", () => {
  for (const emoji of ["👩\u200d🔬", "❤\ufe0f", "1\ufe0f\u20e3"]) assert.deepEqual(visible(emoji), [emoji]);
});

test("a combining mark without a letter is shown on a dotted circle", () => {
  assert.deepEqual(visible("\u0301a"), ["◌\u0301a"]);
});
