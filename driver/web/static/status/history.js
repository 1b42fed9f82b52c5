// The History tab: ?chart=<datapoint>&chart=datalogger <name>&period=<as below>&until=<ISO time>.

import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { siteTime } from "../lib/format.js";
import { button, dialog, emptyState, iconButton, loading, notice, searchBox } from "../lib/ui.js";
import { PERIODS, moved } from "./periods.js";
import { pinned } from "./pins.js";
import { address, go } from "./place.js";
import { pointList } from "./point-list.js";
import { seriesChart } from "./series.js";

// No datapoint's name has a space.
const DATALOGGER = "datalogger ";
const AT_FIRST = 4;
const OFF = "The timeline is off, so datapoints have no history. Set timeline.days in aigen.ini to record it.";

export default function history(body, signal) {
  const options = Object.entries(PERIODS).map(([value, [label]]) => h("option", { value }, label));
  const length = h("select", { "aria-label": "Period", onchange: () => go({ period: length.value }) }, options);
  const earlier = iconButton("Earlier", "left", { onclick: () => move(-1) });
  const later = iconButton("Later", "right", { onclick: () => move(1) });
  const latest = button("Now", { kind: "quiet", onclick: () => go({ until: null }) });
  const range = h("span", { class: "hint range", role: "status" });
  const add = button("Add a chart", { icon: "plus", onclick: () => choose(sources, signal, added) });
  const charts = h("div", { class: "stack" });
  const cards = new Map();
  let sources, query, period, keys;

  const added = (key) => go({ chart: [...new Set([key, ...keys])] });

  function removed(key) {
    add.focus();
    // An empty one tells "none" from "not chosen yet".
    go({ chart: keys.length > 1 ? keys.filter((each) => each !== key) : "" });
  }

  const move = (direction) => go({ until: moved(period, direction) });

  function follow(wanted) {
    query = wanted;
    if (!sources) return;
    length.value = Object.hasOwn(PERIODS, query.get("period")) ? query.get("period") : "1d";
    const [seconds, until] = [PERIODS[length.value][1], Date.parse(query.get("until"))];
    period = until ? { seconds, until: new Date(until).toISOString() } : { seconds };
    if (!until && [later, latest].includes(document.activeElement)) earlier.focus();
    later.disabled = latest.hidden = !until;
    const text = (time) => siteTime(time, { dateStyle: "medium", timeStyle: "short" });
    range.textContent = until ? `${text(until - seconds * 1000)} – ${text(until)}` : "Up to now";
    keys = query.has("chart") ? [...new Set(query.getAll("chart").filter(Boolean))] : firstKeys(sources);
    for (const key of [...cards.keys()].filter((each) => !keys.includes(each))) {
      cards.get(key).end();
      cards.delete(key);
    }
    for (const key of keys) if (!cards.has(key)) cards.set(key, chartCard(key, period, signal, () => removed(key)));
    for (const card of cards.values()) card.setPeriod(period);
    const advice = "Add a chart of any datapoint. Dataloggers and pinned datapoints are shown here by themselves.";
    fill(charts, keys.length ? keys.map((key) => cards.get(key).node) : emptyState("chart", "No chart yet", advice));
  }

  async function start() {
    fill(body, loading());
    try {
      sources = await api.get("/status/history", null, signal);
    } catch (error) {
      const again = button("Try again", { onclick: start });
      return fill(body, emptyState("alert", "The history cannot be shown", error.message, again));
    }
    if (!sources.days && !sources.dataloggers.length) {
      return fill(body, emptyState("chart", "Nothing is recorded", OFF));
    }
    const steps = h("div", { class: "period" }, length, earlier, later);
    const bar = h("div", { class: "toolbar" }, steps, add, range, latest);
    fill(body, h("div", { class: "stack padded" }, bar, !sources.days && notice("accent", OFF), charts));
    follow(query);
  }

  start();
  return follow;
}

const firstKeys = ({ days, dataloggers }) => [
  ...dataloggers.slice(0, AT_FIRST).map(({ name }) => DATALOGGER + name),
  ...pinned().slice(0, days ? AT_FIRST : 0),
];

function chartCard(key, period, signal, onRemove) {
  const [source, name] = key.startsWith(DATALOGGER) ? key.split(" ") : ["datapoint", key];
  const ending = new AbortController();
  const title = h("h2", null, name);
  const link = h("a", { class: "hint mono", href: address("datapoints", { name }) }, "details");
  const about = source === "datapoint" ? link : h("span", { class: "hint" }, `Datalogger ${name}`);
  const onSeries = (series) => {
    title.textContent = series.title || name;
    link.textContent = series.title ? name : "details";
  };
  const chart = seriesChart({ source, name, period, onSeries, signal: AbortSignal.any([signal, ending.signal]) });
  const remove = iconButton(`Remove the chart of ${name}`, "close", { onclick: onRemove });
  const node = h("section", { class: "card" }, h("header", null, h("div", null, title, about), remove), chart.node);
  return { node, setPeriod: chart.setPeriod, end: () => ending.abort() };
}

function choose({ days, dataloggers }, tabSignal, onChosen) {
  const closing = new AbortController();
  const signal = AbortSignal.any([tabSignal, closing.signal]);

  function pick(key) {
    node.close();
    onChosen(key);
  }

  const buttons = dataloggers.map(({ name, description }) =>
    button(name, { icon: "chart", title: description || null, onclick: () => pick(DATALOGGER + name) }),
  );
  const loggers = h("fieldset", null, h("legend", null, "Dataloggers"), h("div", { class: "row" }, buttons));
  const content = h("div", { class: "stack" }, buttons.length > 0 && loggers);
  if (days) {
    const show = () => list.show({ search: search.input.value });
    const search = searchBox("Search the datapoints", "Search the datapoints", show);
    const empty = () => emptyState("search", "No datapoint matches");
    const list = pointList({ signal, empty, onOpen: ({ name }) => pick(name) });
    search.input.addEventListener("keydown", list.steer);
    search.input.autofocus = true;
    content.append(search.node, list.node);
    show();
  }
  const node = dialog("Add a chart", content, { class: "status chooser" });
  node.addEventListener("close", () => closing.abort());
  signal.addEventListener("abort", () => node.close());
}
