// The editor's escapes and character count. Nothing here uses the DOM.

/** @type {Record<string, string>} */
const NAMED = { n: "\n", r: "\r", t: "\t", "\\": "\\" };
/** @type {Record<string, string>} */
const NAMES = { "\r": "\\r", "\t": "\\t", "\\": "\\\\" };
const INVISIBLE = /(?![ \n])[\\\p{C}\p{Z}\p{Default_Ignorable_Code_Point}]/gu;
const ESCAPE = /\\(?:([nrt\\])|x([\da-fA-F]{2})|u([\da-fA-F]{4})|U([\da-fA-F]{8})|u\{([\da-fA-F]{1,6})\})/g;

/**
 * Return the text with an escape, such as \u200b, for each backslash and invisible character.
 * @param {string} text
 */
export function toEscapes(text) {
  return text.replace(INVISIBLE, (character) => {
    const hex = character.codePointAt(0).toString(16);
    return NAMES[character] ?? (hex.length > 4 ? `\\U${hex.padStart(8, "0")}` : `\\u${hex.padStart(4, "0")}`);
  });
}

/**
 * Return the text that `typed` represents. An invalid escape is kept as it was typed.
 * @param {string} typed
 */
export function fromEscapes(typed) {
  return typed.replace(ESCAPE, (whole, name, byte, unit, wide, braced) => {
    if (name) return NAMED[name];
    const code = Number.parseInt(byte ?? unit ?? wide ?? braced, 16);
    return code <= 0x10ffff ? String.fromCodePoint(code) : whole;
  });
}

/** @param {string} text */
export function countCodePoints(text) {
  return text.length - (text.match(/[\ud800-\udbff][\udc00-\udfff]/g)?.length ?? 0);
}
