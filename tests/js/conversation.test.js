import assert from "node:assert/strict";
import { test } from "node:test";
import {
  additions,
  readConversation,
  withNextMessage,
} from "../../tokviz/ui/pages/chat/editors/conversation.js";
import { withSwap, withoutMember } from "../../tokviz/ui/pages/chat/editors/json_spans.js";

const FIRST = '{"role":"user", "n": 1.0, "content": "a]\\\\"}';
const SECOND = '{"content": "\\u00e9 \\"}", "role": "assistant", "id": 12345678901234567890}';
const TEXT = `[\n ${FIRST},\n ${SECOND}\n]`;
const read = (text) => readConversation(text, ["messages", "conversations"]);

test("moving or removing a message keeps the others as they were typed", () => {
  const { list } = read(TEXT);
  assert.equal(withSwap(TEXT, list, 0), `[\n ${SECOND},\n ${FIRST}\n]`);
  assert.equal(withoutMember(TEXT, list, 0), `[\n ${SECOND}\n]`);
  assert.equal(withoutMember(TEXT, list, 1), `[\n ${FIRST}\n]`);
});

test("every addition gives a longer conversation, with the first message as it was typed", () => {
  const added = Object.values(additions(TEXT, read(TEXT))).map((add) => add());
  assert.equal(added.length, 4);
  for (const text of added) assert.ok(read(text) && text.length > TEXT.length && text.includes(FIRST), text);
});

test("a new message has the shape of the others", () => {
  const text = '{"conversations": [{"from": "human", "value": "Hi"}]}';
  assert.deepEqual(JSON.parse(withNextMessage(text, read(text))).conversations[1], {
    from: "gpt",
    value: "",
  });
  assert.deepEqual(JSON.parse(withNextMessage("[]", read("[]"))), [{ role: "user", content: "" }]);
});
