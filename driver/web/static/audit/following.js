// Keeps what the page has read up to date.

import { api } from "../lib/api.js";
import { pause } from "../lib/lifetimes.js";

// A read that took long is repeated that much less often.
const REST = 4;

/** Reads now, and again at each call of the result, but never twice at once. */
export function following(path, given, signal, onData, onError) {
  let [isRunning, isDue] = [false, false];
  async function refresh() {
    isDue = true;
    if (isRunning) return;
    for (isRunning = true; isDue && !signal.aborted; ) {
      const began = performance.now();
      isDue = false;
      await api.get(path, given, signal).then(onData, (error) => signal.aborted || onError(error));
      await pause(REST * (performance.now() - began), signal);
    }
    isRunning = false;
  }
  refresh();
  return refresh;
}
