// Tells the harness whether the app is still working. This script runs in each page before the app's own scripts.
//
// Streamlit's run state in the HTML is not enough. It changes only once the server has answered, and it does not
// change at all if the start and the end of a run arrive together. So this script watches the connection itself.
(() => {
  // Field numbers and a status from Streamlit's BackMsg.proto and ForwardMsg.proto. A test checks them.
  const PROTOCOL = { rerun_script: 11, new_session: 4, script_finished: 6, FINISHED_EARLY_FOR_RERUN: 2 };
  // The server ignores a request for a fragment that has left the page, and does not say so.
  const IGNORED_MS = 10_000;
  // Some controls wait for up to 300 ms before they send a change. Ticks are counted instead of time, so that a
  // frozen page does not pass for a quiet one.
  const TICK_MS = 40;
  const QUIET_TICKS = 8;

  let requestedAt = null;
  let isRunning = false;
  let uploads = 0;
  let quietTicks = 0;

  /** Return the top-level fields of a protobuf message: the value of a number, or the length of anything else. */
  function fieldsOf(bytes) {
    const fields = new Map();
    let index = 0;
    const varint = () => {
      let value = 0;
      for (let factor = 1; index < bytes.length; factor *= 128) {
        value += (bytes[index] & 127) * factor;
        if (bytes[index++] < 128) break;
      }
      return value;
    };
    while (index < bytes.length) {
      const [tag, value] = [varint(), varint()];
      fields.set(tag >> 3, value);
      if (tag & 7) index += value;
    }
    return fields;
  }

  function receive({ data }) {
    const fields = fieldsOf(new Uint8Array(data));
    quietTicks = 0;
    if (fields.has(PROTOCOL.new_session)) [requestedAt, isRunning] = [null, true];
    if (fields.has(PROTOCOL.script_finished)) {
      isRunning = fields.get(PROTOCOL.script_finished) === PROTOCOL.FINISHED_EARLY_FOR_RERUN;
    }
  }

  function reset() {
    [requestedAt, isRunning] = [null, false];
  }

  const send = WebSocket.prototype.send;
  WebSocket.prototype.send = function (message) {
    if (this.url.includes("/_stcore/stream")) {
      this.addEventListener("message", receive);
      this.addEventListener("close", reset);
      if (fieldsOf(message).has(PROTOCOL.rerun_script)) requestedAt = performance.now();
    }
    quietTicks = 0;
    send.call(this, message);
  };

  const upload = XMLHttpRequest.prototype.send;
  XMLHttpRequest.prototype.send = function (body) {
    uploads += 1;
    this.addEventListener("loadend", () => (uploads -= 1));
    upload.call(this, body);
  };

  new MutationObserver(() => (quietTicks = 0)).observe(document, { subtree: true, childList: true });

  const all = (selector) => [...document.querySelectorAll(selector)];
  const isDrawn = (view) => [...view.querySelectorAll("*")].some((node) => node.shadowRoot?.querySelector(".tokviz"));

  /** Return what the page is waiting for, or nothing. */
  function pending(withScripts) {
    const state = document.querySelector("[data-testid=stApp]")?.dataset.testScriptState;
    if (requestedAt !== null && performance.now() - requestedAt < IGNORED_MS) return "a run to start";
    if (isRunning || state !== "notRunning") return "a run to end";
    if (window.tokvizTyping?.isBehind) return "the text of an editor";
    if (uploads) return "an upload";
    if (all(".tv-job").length) return "a job";
    if (!withScripts) return;
    if (all("[data-testid=stSkeleton]").length) return "the script of a control";
    if (!all("[class*=st-key-view-]").every(isDrawn)) return "a view";
    if (!all("[data-testid=stPlotlyChart]").every((chart) => chart.querySelector(".main-svg"))) return "a chart";
  }

  /** Wait until nothing is pending and the page is quiet. Return what is still pending at the timeout. */
  async function settle({ timeout, withScripts }) {
    const deadline = performance.now() + timeout;
    for (quietTicks = 0; quietTicks < QUIET_TICKS; quietTicks += 1) {
      await new Promise((resolve) => setTimeout(resolve, TICK_MS));
      const waitingFor = pending(withScripts);
      if (performance.now() > deadline) return waitingFor ?? "the page to stop changing";
      if (waitingFor) quietTicks = 0;
    }
  }

  window.tokvizActivity = { PROTOCOL, settle };
})();
