// One datapoint's details: its whole value, what it is, a way to set it, and its past.

import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { shortTime, siteTime } from "../lib/format.js";
import { refill } from "../lib/keyed.js";
import { pause, whileSeen } from "../lib/lifetimes.js";
import { watch } from "../lib/live.js";
import { action, button, copy, facts, field, iconButton, LITERAL, loading, notice } from "../lib/ui.js";
import { capital } from "../lib/words.js";
import { command, flash, reading } from "./parts.js";
import { onPins, pinned, togglePin } from "./pins.js";
import { address } from "./place.js";
import { seriesChart } from "./series.js";

const LARGE_UP_TO = 24;
const DAY = 86_400;
// Each reading makes the timeline write to the disk.
const READING_PAUSE = 2000;

/** Its heading, buttons and content, for a panel. */
export function pointDetails(name, signal) {
  const heading = h("h2", null, name);
  const pin = iconButton("Pin to the watch list", "star", { disabled: true, onclick: () => togglePin(point.name) });
  const [value, stale, about, choices, answer] = ["whole", "", "", "row", ""].map((kind) => h("div", { class: kind }));
  const input = h("input", LITERAL);
  const past = pastOf(name, signal);
  const content = h("div", { class: "stack" }, loading());
  let point;

  async function set(text) {
    const accepted = `Accepted: ${text.length > LARGE_UP_TO ? "the value" : text || "an empty value"}.`;
    await command(name, text, answer, accepted);
    past.refresh();
  }

  const onsubmit = action(() => set(input.value));
  const submit = button("Set", { type: "submit", kind: "primary" });
  const form = h("form", { class: "entry", onsubmit }, field("New value", input), submit);
  const copier = iconButton("Copy the value", "copy", { onclick: action(() => copy(point.value ?? "")) });
  const current = h("div", { class: "current" }, value, copier);
  const choice = ([text, meaning]) =>
    button(capital(meaning), { title: `Set ${text}`, onclick: action(() => set(text)) });
  const markPin = () => (pin.ariaPressed = pinned().includes(point?.name));

  function onData(next) {
    if (!point) fill(content, current, stale, about, choices, form, answer, past.node);
    else if (point.value !== next.value) {
      flash(value);
      past.refresh();
    }
    point = next;
    heading.textContent = point.label || point.name;
    pin.disabled = false;
    markPin();
    const isLong = point.value?.length > LARGE_UP_TO;
    value.classList.toggle("long", isLong);
    value.tabIndex = isLong ? 0 : -1;
    refill(value, [point.value, point.unit, point.meaning], () => reading(point));
    refill(stale, point.stale, (since) => since && notice("warning", staleness(since)));
    refill(about, [point.label, point.room, point.kind, point.source], () => factsOf(point));
    refill(choices, point.choices, (pairs) => pairs.map(choice));
  }

  onPins(markPin, signal);
  watch("datapoint", { name }, { signal, onData, onError: (error) => fill(content, notice("bad", error.message)) });
  return [heading, pin, content];
}

const staleness = (since) => `Stale: the connection that reported it was lost on ${siteTime(since)}.`;

const factsOf = ({ name, label, room, kind, is_guess, source }) =>
  facts([
    ["Name", label && h("span", { class: "mono" }, name)],
    ["Room", room],
    ["Kind", is_guess ? `${kind}, to judge by its name` : kind],
    ["Reported by", source],
  ]);

function pastOf(name, signal) {
  const chart = seriesChart({ source: "datapoint", name, signal, period: { seconds: DAY } });
  const more = h("a", { href: address("history", { chart: name }) }, "Other periods");
  const course = h("section", { hidden: true }, h("header", null, h("h3", null, "Last 24 hours"), more), chart.node);
  const changes = h("div", null, loading());
  const node = h("div", { class: "stack past" }, course, h("section", null, h("h3", null, "Recent changes"), changes));

  const refresh = whileSeen(node, signal, async () => {
    try {
      const records = await api.get("/status/history/changes", { name }, signal);
      refill(changes, records, changeList);
      course.hidden = false;
      chart.refresh();
    } catch (error) {
      refill(changes, error.message, (text) => h("p", { class: "hint" }, text));
      if (error.code !== "unknown") return READING_PAUSE * 5;
    }
    await pause(READING_PAUSE, signal);
    return Infinity;
  });
  return { node, refresh };
}

function changeList(records) {
  if (!records.length) return h("p", { class: "hint" }, "None has been recorded.");
  const entry = (record) => {
    const isToday = shortTime(record.time) === siteTime(record.time, { timeStyle: "short" });
    const time = siteTime(record.time, { ...(isToday ? {} : { dateStyle: "short" }), timeStyle: "medium" });
    const verb = { command: record.refusal ? "Refused: " : "Set to ", found: "Found: " }[record.kind];
    const refusal = record.refusal && h("span", { class: "refusal" }, capital(record.refusal));
    const what = h("span", null, verb, record.value === null ? "Removed" : reading(record), refusal);
    return h("li", null, h("time", { class: "hint" }, time), what, h("span", { class: "hint" }, record.origin));
  };
  return h("ol", { class: "changes" }, records.map(entry));
}
