// A chart of a datapoint or a datalogger, which fetches its series while it can be seen.

import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { refill } from "../lib/keyed.js";
import { whileSeen } from "../lib/lifetimes.js";
import { loading, notice } from "../lib/ui.js";
import { chart } from "./chart.js";

const RENEWAL = 60_000;
const RETRY = 10_000;
// So that a chart that is slow to read does not keep the driver busy.
const REST_FACTOR = 10;

/** `source` is "datapoint" or "datalogger", unless `read(period)` fetches the series. */
export function seriesChart({ source, name, period, signal, onSeries, onError, read, height }) {
  read ??= (asked) => api.get(`/status/history/${source}`, { name, ...asked }, signal);
  const drawing = chart(name, signal, height);
  const [place, notes] = [h("div", null, loading()), h("div", { class: "stack" })];
  const node = h("div", { class: "stack series" }, place, notes);
  let restUntil = 0;

  /** Resolves to the milliseconds until the next time. */
  async function load({ now = false } = {}) {
    const [asked, began] = [period, performance.now()];
    if (began < restUntil && !now) return restUntil - began;
    try {
      const series = await read(asked);
      if (asked !== period) return 0;
      restUntil = began + (performance.now() - began) * REST_FACTOR;
      if (!drawing.node.isConnected) fill(place, drawing.node);
      drawing.show(series);
      refill(notes, series.warnings, (texts) => texts.map((text) => notice("warning", text)));
      onSeries?.(series);
      return asked.until ? Infinity : RENEWAL;
    } catch (error) {
      if (asked !== period) return 0;
      const isAbsent = error.code === "unknown";
      fill(place);
      refill(notes, error.message, (text) => notice(isAbsent ? "accent" : "bad", text));
      onError?.(error);
      return isAbsent || error.code === "limit" ? Infinity : RETRY;
    } finally {
      if (asked === period) node.ariaBusy = null;
    }
  }

  const refresh = whileSeen(node, signal, load);

  function setPeriod(next) {
    if (JSON.stringify(next) === JSON.stringify(period)) return;
    [period, restUntil, node.ariaBusy] = [next, 0, true];
    refresh();
  }

  return { node, refresh, setPeriod, load, draw: drawing.draw };
}
