// The browser's WebSocket to the live route. It has at most one message without an answer.

const FIRST_RETRY_MS = 1000;
const LAST_RETRY_MS = 60_000;

export class Connection {
  /** @type {WebSocket | null} */
  socket = null;
  address = "";
  retryMs = FIRST_RETRY_MS;
  retryAt = 0;
  /** @type {(answer: string) => void} */
  resolve = () => {};

  /**
   * Return whether a socket to this address is open. If there is none, start to open one.
   * @param {string} address
   */
  reach(address) {
    if (address !== this.address) {
      this.drop();
      Object.assign(this, { address, retryMs: FIRST_RETRY_MS, retryAt: 0 });
    }
    if (!this.socket && performance.now() >= this.retryAt) {
      this.socket = new WebSocket(address.replace(/^http/, "ws"));
      this.socket.onclose = () => this.drop();
      this.socket.onmessage = ({ data }) => {
        this.retryMs = FIRST_RETRY_MS;
        this.resolve(data);
      };
    }
    return this.socket?.readyState === WebSocket.OPEN;
  }

  /**
   * Send a message on the open socket. Return its answer, or "" if the socket closes or the time runs out.
   * @param {string} message @param {number} patienceMs @returns {Promise<string>}
   */
  async ask(message, patienceMs) {
    const timer = setTimeout(() => this.drop(), patienceMs);
    const answer = await new Promise((resolve) => {
      this.resolve = resolve;
      this.socket.send(message);
    });
    clearTimeout(timer);
    return answer;
  }

  /** Close the socket, so that its late answer cannot pass for the answer to a later message. */
  drop() {
    if (!this.socket) return;
    this.socket.onclose = this.socket.onmessage = null;
    this.socket.close();
    this.socket = null;
    this.retryAt = performance.now() + this.retryMs;
    this.retryMs = Math.min(2 * this.retryMs, LAST_RETRY_MS);
    this.resolve("");
  }
}
