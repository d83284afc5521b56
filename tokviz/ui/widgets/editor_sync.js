// Keeps the server's copy of the editor's text up to date. Nothing here uses the DOM.
//
// The browser owns the text and sends only what changed: "keep `head` units at the start and `tail` units at
// the end, and put `middle` between them". `Draft.take` in draft.py applies that. Each message is correct for
// every version that the server may have, so a lost message does no harm.

/**
 * What the server sends. `seq` is the last message that it applied. `revision` grows when Python sets the text.
 * `text` is null if the server knows that the browser has it.
 * `isDefault` is true while the text is the page's own, and not the user's.
 * @typedef {{ session: string, revision: number, seq: number, text: string | null, isDefault: boolean }} ServerState
 */

/**
 * Return one edit that turns each of `versions` into `text`. Lengths are in UTF-16 units.
 * `difference(["a cat"], "a coat")` is `{ head: 3, tail: 2, middle: "o" }`.
 * @param {string[]} versions @param {string} text
 */
export function difference(versions, text) {
  const shortest = Math.min(text.length, ...versions.map((version) => version.length));
  const head = Math.min(...versions.map((version) => countEqual(version, text, shortest, false)));
  const tail = Math.min(...versions.map((version) => countEqual(version, text, shortest - head, true)));
  return { head, tail, middle: text.slice(head, text.length - tail) };
}

/** @param {string} a @param {string} b @param {number} most @param {boolean} fromEnd */
function countEqual(a, b, most, fromEnd) {
  let count = 0;
  /** @param {string} text @param {number} size */
  const next = (text, size) =>
    fromEnd ? text.slice(text.length - count - size, text.length - count) : text.slice(count, count + size);
  // Comparing blocks is many times faster than comparing each character.
  for (const size of [16_384, 128, 1])
    while (count + size <= most && next(a, size) === next(b, size)) count += size;
  return count;
}

/** The browser's text, and the versions of it that the server may have. */
export class TextSync {
  /** @type {string | null} The text is null until the server has sent it. */
  text = null;
  /** @type {{ seq: number, text: string }[]} The version that the server confirmed, then the later ones. */
  sent = [];
  /** @type {ServerState | null} */
  server = null;
  seq = 0;
  /** Whether the text is the user's, and not one that the server sent. */
  edited = false;
  /** @type {{ seq: number, text: string | null } | null} A replacement that the server has not confirmed. */
  replaced = null;
  /** @type {number | null} The server must confirm a message after this one, even if the text is the same. */
  aheadOf = null;

  /**
   * Take in the server's state. Return true if it replaced the browser's text.
   * @param {ServerState} server
   */
  receive(server) {
    const before = this.server;
    const isTyping = this.unsent || this.sent.length > 1;
    this.server = server;
    this.seq = Math.max(this.seq, server.seq);
    const restarted = before !== null && before.session !== server.session;
    // A restarted server has lost what the user typed, so the browser keeps its text and sends it again.
    // A new default, such as other example ids, does not replace what the user is typing either.
    const isNew = this.text === null || restarted || before.revision !== server.revision;
    const keeps = isNew && this.edited && (restarted || (server.isDefault && isTyping));
    const replaces = !keeps && server.text !== null && isNew;
    if (keeps) this.sent = [{ seq: server.seq, text: server.text ?? "" }];
    if (replaces) {
      this.text = server.text;
      this.edited = false;
      this.sent = [{ seq: server.seq, text: server.text }];
    }
    if (server.isDefault && !isTyping) this.edited = false;
    if (replaces || this.replaced?.seq <= server.seq) this.replaced = null;
    if (replaces || this.aheadOf < server.seq) this.aheadOf = null;
    while (this.sent[1]?.seq <= server.seq) this.sent.shift();
    return replaces;
  }

  /**
   * Record a change that the user made.
   * @param {string} text
   */
  edit(text) {
    this.text = text;
    this.edited = true;
  }

  /**
   * Record that an example or a file took the text's place. The next message lets the server offer Undo.
   * @param {string} text
   */
  replace(text) {
    const previous = this.unsent || !this.confirmed ? this.text : null;
    if (text !== this.text) this.replaced ??= { seq: this.seq + 1, text: previous };
    this.edit(text);
  }

  /** Whether there is something to send. A text that equals the default is sent too, as it is now the user's. */
  get unsent() {
    if (this.text === null) return false;
    if (this.aheadOf === this.seq) return true;
    return this.text !== this.sent.at(-1).text || (this.edited && this.server.isDefault && this.confirmed);
  }

  /** Whether the server has confirmed every message. */
  get confirmed() {
    return this.sent.length === 1;
  }

  /** Whether the server has the current text. */
  get isSettled() {
    return this.confirmed && !this.unsent;
  }

  /** Whether a preview has a text that the server has not confirmed. */
  get isAhead() {
    return this.aheadOf !== null;
  }

  /** Return whether a result that includes message `seq` is as new as every preview. @param {number} seq */
  isCoveredBy(seq) {
    return this.isAhead ? seq > this.aheadOf : seq >= this.server.seq;
  }

  /** Make the current text count as unsent. */
  sendAgain() {
    this.aheadOf = this.seq;
  }

  /** Return the edit for the live route, which does not store it. The text must then be sent as usual. */
  previewMessage() {
    if (this.unsent) this.sendAgain();
    const { session, revision } = this.server;
    return { session, revision, seq: this.seq, ...this.change };
  }

  /** The edit that is correct for every version that the server may have. */
  get change() {
    const versions = this.sent.map((version) => version.text);
    return difference(versions, this.text);
  }

  /** Return the message that gives the server the current text, and record it as sent. */
  editMessage() {
    const message = { ...this.requestMessage(), ...this.change, replaced: this.replaced };
    this.sent.push({ seq: message.seq, text: this.text });
    return message;
  }

  /** Return a message without an edit, which asks the server for its text. */
  requestMessage() {
    this.seq += 1;
    return { session: this.server.session, revision: this.server.revision, seq: this.seq };
  }
}
