// The form that narrows the list. Its fields have the names of the address's and the driver's parameters.

import { h, newId } from "../lib/dom.js";
import { button, field, LITERAL, optionsOf, searchBox } from "../lib/ui.js";
import { SURFACES } from "./words.js";

const TYPING = 300;
const NAMES = ["text", "since", "until", "surface", "who", "datapoint", "writes", "failures"];
const PERIODS = {
  "": "Any time",
  "1h": "Last hour",
  today: "Today",
  "7d": "Last 7 days",
  "30d": "Last 30 days",
  between: "Between…",
};
const QUIET = { ...LITERAL, maxlength: 256 };

export const filtersIn = (query) =>
  Object.fromEntries(NAMES.filter((name) => query.get(name)).map((name) => [name, query.get(name)]));

const select = (name, options) => h("select", { name }, optionsOf(Object.entries(options)));
const choice = (name, label) =>
  h("label", { class: "choice" }, h("input", { type: "checkbox", name, value: "1" }), label);
const timeField = (label, name) => field(label, h("input", { type: "datetime-local", name }));

export function filterForm(onChange, signal) {
  const period = select(null, PERIODS);
  const times = [timeField("From", "since"), timeField("To", "until")];
  const surfaces = Object.fromEntries(Object.entries(SURFACES).map(([name, { label }]) => [name, label]));
  const search = searchBox("Search", "Text or request ID");
  search.input.name = "text";
  const fields = h(
    "div",
    { class: "fields", id: newId() },
    field("Period", period),
    times,
    field("Surface", select("surface", { "": "All", ...surfaces })),
    field("Who asked", h("input", { name: "who", placeholder: "Rule or person", ...QUIET })),
    field("Datapoint written", h("input", { name: "datapoint", placeholder: "k.light.*", ...QUIET })),
  );
  const onclick = () => unfold(fields.hidden);
  const toggle = button("Filters", { icon: "filter", "aria-controls": fields.id, onclick });
  const bar = h("div", { class: "bar" }, search.node, toggle);
  const quick = h("div", { class: "row" }, choice("writes", "With writes"), choice("failures", "Failures"));
  const node = h("form", { role: "search", "aria-label": "Filters", oninput, onsubmit }, bar, quick, fields);
  let timer;
  signal.addEventListener("abort", () => clearTimeout(timer));
  unfold(false);

  function unfold(isOpen) {
    fields.hidden = !isOpen;
    toggle.ariaExpanded = isOpen;
  }

  function showTimes() {
    for (const time of times) time.hidden = period.value !== "between";
  }

  function read() {
    const query = new URLSearchParams([...new FormData(node)].map(([name, value]) => [name, value.trim()]));
    if (period.value !== "between") {
      query.set("since", period.value);
      query.delete("until");
    }
    return filtersIn(query);
  }

  function oninput({ target }) {
    showTimes();
    clearTimeout(timer);
    timer = setTimeout(() => onChange(read()), target.matches("select, [type=checkbox]") ? 0 : TYPING);
  }

  function onsubmit(event) {
    event.preventDefault();
  }

  function show(filters) {
    clearTimeout(timer);
    for (const name of NAMES) {
      const control = node.elements[name];
      if (control.type === "checkbox") control.checked = name in filters;
      else control.value = filters[name] ?? "";
    }
    period.value = Object.hasOwn(PERIODS, filters.since ?? "") && !filters.until ? (filters.since ?? "") : "between";
    showTimes();
    if ([...fields.querySelectorAll("[name]")].some(({ name }) => name in filters)) unfold(true);
  }

  return { node, show, focus: () => search.input.focus() };
}
