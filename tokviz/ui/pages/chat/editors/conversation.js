// Finds the messages in a conversation's JSON, and adds new parts to its text. Nothing here uses the DOM.
/** @import { JsonNode } from "./json_spans.js" */
import { member, readJson, withMember } from "./json_spans.js";

/**
 * `offset` is 1 if the record has a `system` string, which becomes messages[0] in front of the list.
 * @typedef {{ root: JsonNode, list: JsonNode, tools?: JsonNode, system?: JsonNode, offset: number }} Conversation
 */

const CALL = { name: "get_weather", arguments: { city: "Paris" } };
const CITY = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
const TOOL = { type: "function", function: { name: CALL.name, description: "Get the weather.", parameters: CITY } };

/** @param {JsonNode} message */
export const roleNode = (message) =>
  [member(message, "role"), member(message, "from")].find((node) => node?.string !== undefined);

/**
 * Return the conversation in a text, or null if cards cannot show it. `listKeys` name the list in a record.
 * @param {string} text @param {string[]} listKeys
 * @returns {Conversation | null}
 */
export function readConversation(text, listKeys) {
  const root = readJson(text);
  const named = root && listKeys.map((key) => member(root, key)).find((node) => node?.isList);
  const list = root?.isList ? root : named;
  if (!list?.members.every(roleNode)) return null;
  const system = member(root, "system");
  const hasOwn = list.members.length > 0 && roleNode(list.members[0]).string === "system";
  const offset = system?.string && !hasOwn ? 1 : 0;
  const tools = member(root, "tools");
  return { root, list, offset, system: offset ? system : undefined, tools: tools?.members || tools?.string ? tools : undefined };
}

/** @param {Conversation} conversation */
export const isShareGpt = ({ list }) => list.members.length > 0 && roleNode(list.members[0]).key === "from";

/** Return a value as JSON on one line, with a space after each colon and comma. @param {unknown} value */
const spaced = (value) => JSON.stringify(value, null, 1).replace(/,\n */g, ", ").replace(/\n */g, "");

/** @param {Conversation} conversation @param {string} role @param {string} content */
function newMessage(conversation, role, content) {
  const from = { user: "human", assistant: "gpt", tool: "observation" }[role] ?? role;
  return isShareGpt(conversation) ? { from, value: content } : { role, content };
}

/** @param {string} text @param {Conversation} conversation @param {object[]} messages */
function appended(text, { list }, messages) {
  const reversed = messages.map(spaced).reverse();
  if (!list.members.length) return withMember(text, list, 0, reversed.reverse().join(", "));
  return reversed.reduce((result, json) => withMember(result, list, list.members.length, json), text);
}

/** Return the text with one more message, whose role follows the last one. @param {string} text @param {Conversation} conversation */
export function withNextMessage(text, conversation) {
  const last = conversation.list.members.at(-1);
  const answers = last && ["user", "human", "tool", "observation"].includes(roleNode(last).string);
  return appended(text, conversation, [newMessage(conversation, answers ? "assistant" : "user", "")]);
}

/** @param {string} text @param {Conversation} conversation */
function withToolCall(text, conversation) {
  const call = isShareGpt(conversation)
    ? { from: "function_call", value: spaced(CALL) }
    : { role: "assistant", content: "", tool_calls: [{ type: "function", function: CALL }] };
  return appended(text, conversation, [call, newMessage(conversation, "tool", "21 °C")]);
}

/** @param {string} text @param {Conversation} conversation */
function withTool(text, { root, list, tools }) {
  if (tools) return withMember(text, tools, tools.members.length, spaced(TOOL));
  const added = `"tools": [${spaced(TOOL)}]`;
  if (root !== list) return withMember(text, root, root.members.length, added);
  return `${text.slice(0, list.start)}{"messages": ${text.slice(list.start, list.end)},\n${added}}${text.slice(list.end)}`;
}

/**
 * Return what can be added to a conversation. Each value returns the new text.
 * @param {string} text @param {Conversation} conversation
 * @returns {Record<string, () => string>}
 */
export function additions(text, conversation) {
  const { list, tools, system } = conversation;
  const roles = list.members.map((message) => roleNode(message).string);
  const answer = list.members[roles.findLastIndex((role) => role === "assistant" || role === "gpt")];
  const reasons = answer && ["reasoning_content", "thinking", "reasoning"].some((key) => member(answer, key));
  const prompt = spaced(newMessage(conversation, "system", "Answer briefly."));
  return {
    ...(!system && roles[0] !== "system" && { "System prompt": () => withMember(text, list, 0, prompt) }),
    ...(answer && !reasons && {
      "Reasoning for the last answer": () => withMember(text, answer, 1, '"reasoning_content": "Let me think."'),
    }),
    "Tool call and its result": () => withToolCall(text, conversation),
    ...((!tools || tools.isList) && { "Tool definition": () => withTool(text, conversation) }),
  };
}

/**
 * Return the values in a message that are not lists or objects, each with its path, such as `content[0].text`.
 * @param {JsonNode} node @param {string} [path]
 * @returns {{ path: string, node: JsonNode }[]}
 */
export function leaves(node, path = "") {
  if (!node.members) return [{ path, node }];
  return node.members.flatMap((each) =>
    leaves(each, node.isList ? `${path}[${each.key}]` : `${path}${path && "."}${each.key}`),
  );
}
