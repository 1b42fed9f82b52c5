// What the datalogger and the timeline have in common: a chart, and the choice of its period.

import { api } from "../../lib/api.js";
import { fill, h, stylesheet } from "../../lib/dom.js";
import { MOMENT, siteTime } from "../../lib/format.js";
import { scope } from "../../lib/lifetimes.js";
import { iconButton } from "../../lib/ui.js";
import { PERIODS, moved } from "../../status/periods.js";
import { seriesChart } from "../../status/series.js";

await stylesheet(import.meta.resolve("./history.css"));

const MARGINS = 24;
const LOWEST = 64;

/** `attribute` is the one that names what is drawn. */
export const historyWidget = (attribute) => (host, context) => {
  const options = Object.entries(PERIODS).map(([value, [label]]) => h("option", { value }, label));
  const length = h("select", { "aria-label": "Period", onchange: () => setPeriod(period.until) }, options);
  const earlier = iconButton("Earlier", "left", { onclick: () => setPeriod(moved(period, -1)) });
  const later = iconButton("Later", "right", { onclick: () => setPeriod(moved(period, 1)) });
  const [title, range, body] = [h("h2"), h("p", { class: "hint", "aria-live": "polite" }), h("div", { class: "body" })];
  const header = h("header", null, h("div", null, title, range), length, earlier, later);
  const node = h("div", { class: "history-chart", role: "group" }, header, body);
  const anew = scope(context.signal);
  let attributes, source, chart, period, shown;
  host.append(node);

  function setPeriod(until) {
    const seconds = PERIODS[length.value][1];
    period = until ? { seconds, until } : { seconds };
    if (!until && document.activeElement === later) earlier.focus();
    later.disabled = !until;
    const ends = until && [Date.parse(until) - seconds * 1000, until];
    const style = seconds > PERIODS["1d"][1] ? { dateStyle: "medium" } : MOMENT;
    range.textContent = ends ? ends.map((time) => siteTime(time, style)).join(" – ") : "Up to now";
    chart?.setPeriod(period);
  }

  function entitle() {
    node.ariaLabel = title.textContent = attributes.label || shown?.series?.title || source || "Chart";
  }

  function start() {
    const signal = anew();
    const read = (asked) => api.get("/project/series", { ...context.address, ...asked }, signal);
    const keep = (outcome) => {
      if (!signal.aborted) shown = { ...outcome, period: JSON.stringify(period) };
      entitle();
    };
    const hooks = { onSeries: (series) => keep({ series }), onError: ({ message }) => keep({ problem: message }) };
    const taken = (part) => body.querySelector(part).offsetHeight;
    const height = () => Math.max(LOWEST, body.clientHeight - taken(".readout") - taken("summary") - MARGINS);
    shown = undefined;
    chart = seriesChart({ name: attributes.label || source, period, signal, read, height, ...hooks });
    fill(body, chart.node);
  }

  function update(next) {
    const [before, named] = [attributes, context.node.attributes[attribute] ?? ""];
    attributes = next;
    if (!before || next.period !== before.period) {
      length.value = Object.hasOwn(PERIODS, next.period) ? next.period : "1d";
      setPeriod();
    }
    if (named !== source) {
      source = named;
      start();
    } else if (next.height !== before.height) requestAnimationFrame(chart.draw);
    entitle();
  }

  const when = () => `${PERIODS[length.value][0]}: ${range.textContent}`;

  /** A chart that is out of sight fetches nothing by itself. */
  const settled = () => (document.hidden || shown?.period !== JSON.stringify(period)) && chart.load({ now: true });

  async function chartData() {
    await settled();
    if (!shown?.series) throw new Error(`the chart shows no figures, but this: ${shown?.problem ?? "it is loading"}`);
    return { label: title.textContent, name: source, series: shown.series };
  }

  return {
    update,
    describe: () => ({ label: title.textContent, period: when(), problem: shown?.problem }),
    settled,
    chartData,
  };
};
