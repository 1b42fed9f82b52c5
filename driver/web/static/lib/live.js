// One WebSocket for all of the page's feeds. It reconnects by itself, and each feed then starts afresh.

import { ApiError, base, events } from "./api.js";

const SIGNED_OUT = 4401;
const LONGEST_RETRY = 4000;
const SILENCE = 15_000;
const watches = new Map();
let socket;
let lastId = 0;
let delay = 0;
let silence;

const send = (order) => socket?.readyState === WebSocket.OPEN && socket.send(JSON.stringify(order));

/** A connection that died while the device slept stays open, and its last values would pass for live ones. */
function expectWord(isOverdue = false) {
  clearTimeout(silence);
  silence = setTimeout(() => {
    if (isOverdue) return reconnect();
    send({ id: 0 });
    expectWord(true);
  }, SILENCE);
}

function reconnect() {
  clearTimeout(silence);
  socket.onopen = socket.onmessage = socket.onclose = null;
  socket.close();
  if (delay) events.dispatchEvent(new Event("offline"));
  setTimeout(connect, delay || 100);
  delay = Math.min(2 * delay || 250, LONGEST_RETRY);
}

export function connect() {
  socket = new WebSocket(`${location.origin.replace("http", "ws")}${base}/live`);
  expectWord(true);
  socket.onopen = () => {
    delay = 0;
    expectWord();
    events.dispatchEvent(new Event("online"));
    for (const [id, { feed, given }] of watches) send({ id, feed, given });
  };
  socket.onmessage = (message) => {
    expectWord();
    const { id, data, error, code } = JSON.parse(message.data);
    if (error) watches.get(id)?.onError(new ApiError(error, code));
    else watches.get(id)?.onData(data);
  };
  socket.onclose = ({ code }) => (code === SIGNED_OUT ? events.dispatchEvent(new Event("signedout")) : reconnect());
}

/** Hears each of a feed's items until `signal` is aborted. */
export function watch(feed, given, { signal, onData, onError = reportError }) {
  if (signal?.aborted) return;
  const id = ++lastId;
  watches.set(id, { feed, given, onData, onError: (error) => onError(error) });
  send({ id, feed, given });
  signal?.addEventListener("abort", () => {
    watches.delete(id);
    send({ id });
  });
}
