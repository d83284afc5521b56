import assert from "node:assert/strict";
import { test } from "node:test";
import { TextSync, difference } from "../../tokviz/ui/widgets/editor_sync.js";
import { countCodePoints, fromEscapes, toEscapes } from "../../tokviz/ui/widgets/editor_text.js";

const apply = (old, { head, tail, middle }) => old.slice(0, head) + middle + old.slice(old.length - tail);
const server = (changes) => ({
  session: "one",
  revision: 0,
  seq: 0,
  text: "a cat",
  isDefault: false,
  ...changes,
});

function started() {
  const sync = new TextSync();
  assert.equal(sync.receive(server()), true);
  return sync;
}

function type(sync, text) {
  sync.edit(text);
  return sync.editMessage();
}

test("an edit contains only what changed", () => {
  assert.deepEqual(difference(["a cat"], "a coat"), { head: 3, tail: 2, middle: "o" });
});

test("one edit is correct for every version that the server may have", () => {
  const texts = ["", "a", "b", "aa", "ab", "ba", "aaa", "aba", "🤗", "🤔", "a🤗a"];
  for (const [first, second, text] of texts.flatMap((a) =>
    texts.flatMap((b) => texts.map((c) => [a, b, c])),
  )) {
    const edit = difference([first, second], text);
    assert.deepEqual([apply(first, edit), apply(second, edit)], [text, text]);
  }
});

test("a lost message does no harm", () => {
  const sync = started();
  const [lost, last] = [type(sync, "a coat"), type(sync, "a coat!")];
  assert.equal(apply("a cat", last), "a coat!");
  assert.equal(apply(apply("a cat", lost), last), "a coat!");
});

test("a late answer does not undo typing", () => {
  const sync = started();
  const [first, second] = [type(sync, "a coat"), type(sync, "a coat!")];
  assert.equal(sync.receive(server({ seq: first.seq, text: "a coat" })), false);
  assert.deepEqual([sync.text, sync.confirmed], ["a coat!", false]);
  sync.receive(server({ seq: second.seq, text: null }));
  assert.deepEqual([sync.text, sync.confirmed, sync.unsent], ["a coat!", true, false]);
});

test("a text set from Python replaces the browser's text", () => {
  const sync = started();
  type(sync, "mine");
  assert.equal(sync.receive(server({ revision: 1, text: "an example" })), true);
  assert.deepEqual([sync.text, sync.unsent], ["an example", false]);
});

test("typed text survives a restart of the server", () => {
  const sync = started();
  type(sync, "mine");
  assert.equal(sync.receive(server({ session: "two", text: "default" })), false);
  assert.ok(sync.unsent);
  const message = sync.editMessage();
  assert.deepEqual([message.session, apply("default", message)], ["two", "mine"]);
});

test("a rebuilt editor asks for the text with a later message number", () => {
  const sync = new TextSync();
  assert.equal(sync.receive(server({ seq: 7, text: null })), false);
  assert.deepEqual(sync.requestMessage(), { session: "one", revision: 0, seq: 8 });
});

test("escapes show invisible characters and give the text back", () => {
  const text = "a b\n\r\t\\n\u200b\u{e0001}🤗";
  assert.equal(toEscapes(text), "a b\n\\r\\t\\\\n\\u200b\\U000e0001🤗");
  assert.equal(fromEscapes(toEscapes(text)), text);
});

test("an invalid escape stays as it was typed", () => {
  assert.equal(fromEscapes("\\x41\\u{1F917}\\q\\u12\\U00110000"), "A🤗\\q\\u12\\U00110000");
});

test("a surrogate pair counts as one character", () => {
  assert.equal(countCodePoints("a🤗\ud800"), 3);
});

test("a new default does not replace what the user is typing", () => {
  const sync = new TextSync();
  sync.receive(server({ isDefault: true }));
  type(sync, "mine");
  assert.equal(sync.receive(server({ isDefault: true, revision: 1, text: "another default" })), false);
  assert.equal(apply("another default", sync.editMessage()), "mine");
});

test("a pasted text that equals the default is sent", () => {
  const sync = new TextSync();
  sync.receive(server({ isDefault: true }));
  sync.edit("a cat");
  assert.equal(sync.unsent, true);
  sync.receive(server({ isDefault: false, seq: sync.editMessage().seq }));
  assert.equal(sync.unsent, false);
});

test("a replacement carries the keystrokes that the server has not confirmed", () => {
  const sync = started();
  sync.edit("a cat, unsent");
  sync.replace("first example");
  sync.editMessage();
  sync.replace("second example");
  assert.deepEqual(sync.editMessage().replaced, { seq: 1, text: "a cat, unsent" });
});

test("a preview is correct whether or not the server has the message before it", () => {
  const sync = started();
  type(sync, "a coat");
  sync.edit("a boat!");
  const preview = sync.previewMessage();
  assert.deepEqual([apply("a cat", preview), apply("a coat", preview)], ["a boat!", "a boat!"]);
  assert.equal(apply("a cat", sync.editMessage()), "a boat!");
});

test("a preview is ahead until a later message is confirmed, even if the text is back where it was", () => {
  const sync = started();
  sync.edit("a cats");
  sync.previewMessage();
  sync.edit("a cat");
  assert.deepEqual([sync.unsent, sync.isAhead, sync.isCoveredBy(0)], [true, true, false]);
  const { seq } = sync.editMessage();
  assert.deepEqual([sync.isAhead, sync.isCoveredBy(seq)], [true, true]);
  sync.receive(server({ seq }));
  assert.deepEqual([sync.isSettled, sync.isAhead, sync.isCoveredBy(0)], [true, false, false]);
});

test("a difference is found at any place of a long text", () => {
  const text = "ab".repeat(20_000);
  for (const head of [0, 127, 128, 16_383, 16_384, 16_513, 39_999]) {
    const edited = `${text.slice(0, head)}x${text.slice(head + 1)}`;
    assert.deepEqual(difference([text], edited), { head, tail: text.length - head - 1, middle: "x" });
  }
});
