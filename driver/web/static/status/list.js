// A live list of any length. Only the rows near the screen are asked for, and only those exist.

import { fill, h, newId } from "../lib/dom.js";
import { onResize } from "../lib/lifetimes.js";
import { watch } from "../lib/live.js";
import { emptyState, loading } from "../lib/ui.js";

const ROW_REMS = 3.5;
const MARGIN = 20;
const MOST_ROWS = 200;
// Browsers limit an element's height, so a longer list moves further than its scroll bar does.
const TALLEST = 8_000_000;

/**
 * `feed` takes { first, count } and gives { total, first, rows }, where each row has a `name`.
 * `draw(node, row, earlier)` fills a row, and `empty()` gives what to show for none.
 */
export function liveList({ feed, label, signal, draw, empty, onOpen, onTotal, keys = {} }) {
  const sheet = h("div", { class: "sheet" });
  const box = h("div", { class: "rows", role: "listbox", tabindex: 0, "aria-label": label, onkeydown }, sheet);
  const instead = h("div", { class: "instead" }, loading());
  const height = ROW_REMS * parseFloat(getComputedStyle(document.documentElement).fontSize);
  let options = new Map();
  let shown = { total: 0, first: 0, rows: [] };
  let given, asked, watching, chosen, waiting;
  let isAnswered = false;
  let active = { index: 0 };

  function stretch() {
    const [full, seen] = [shown.total * height, box.clientHeight];
    return full > TALLEST ? (full - seen) / (TALLEST - seen) : 1;
  }

  const top = () => box.scrollTop * stretch();
  const pageRows = () => Math.ceil(box.clientHeight / height);

  function ask() {
    const [earlier, count] = [watching, Math.min(MOST_ROWS, Math.max(pageRows(), 20) + 2 * MARGIN)];
    asked = { first: Math.max(0, Math.floor(top() / height) - MARGIN), count };
    [watching, isAnswered] = [new AbortController(), false];
    watch(feed, { ...given, ...asked }, { signal: watching.signal, onData, onError });
    // Only now, so that the driver keeps the search.
    earlier?.abort();
  }

  /** One request at a time, however fast the scrolling. */
  function moved() {
    place();
    if (!isAnswered || !box.clientHeight) return;
    const first = Math.floor(top() / height);
    const [from, to] = [Math.max(0, first - MARGIN / 4), Math.min(shown.total, first + pageRows() + MARGIN / 4)];
    if (from < asked.first || to > asked.first + asked.count) {
      if (asked.first !== Math.max(0, first - MARGIN) || asked.count < MOST_ROWS) ask();
    }
  }

  function onData(data) {
    [shown, isAnswered] = [data, true];
    sheet.style.height = `${Math.min(TALLEST, data.total * height)}px`;
    box.hidden = !data.total;
    box.ariaBusy = null;
    fill(instead, !data.total && empty());
    render();
    onTotal?.(data.total);
    moved();
    const key = waiting;
    waiting = null;
    if (key) press(key);
  }

  function onError(error) {
    box.hidden = true;
    fill(instead, emptyState("alert", "This cannot be listed", error.message));
  }

  function render() {
    const earlier = options;
    options = new Map(shown.rows.map((row) => [row.name, earlier.get(row.name) ?? newOption()]));
    for (const [name, option] of earlier) if (!options.has(name)) option.remove();
    shown.rows.forEach((row, at) => {
      const option = options.get(row.name);
      if (JSON.stringify(row) !== JSON.stringify(option.row)) draw(option, row, option.row);
      Object.assign(option, { row, index: shown.first + at, ariaPosInSet: shown.first + at + 1 });
      option.ariaSetSize = shown.total;
      if (sheet.children[at] !== option) sheet.insertBefore(option, sheet.children[at]);
    });
    mark();
  }

  function newOption() {
    const option = h("div", { role: "option", id: newId(), style: { height: `${height}px` } });
    option.addEventListener("click", (event) => {
      activate(option.index);
      if (!event.defaultPrevented) onOpen(option.row);
    });
    return option;
  }

  function place() {
    const offset = shown.first * height - top() + box.scrollTop;
    sheet.style.setProperty("--offset", `${offset}px`);
  }

  /** The keyboard stays on its row while others come and go. */
  function mark() {
    const index = options.get(active.name)?.index ?? Math.max(0, Math.min(active.index, shown.total - 1));
    active = { index, name: shown.rows[index - shown.first]?.name };
    for (const [name, option] of options) {
      option.classList.toggle("active", name === active.name);
      option.ariaSelected = name === chosen;
    }
    if (active.name === undefined) box.removeAttribute("aria-activedescendant");
    else box.setAttribute("aria-activedescendant", options.get(active.name).id);
  }

  function activate(wanted) {
    const index = Math.max(0, Math.min(wanted, shown.total - 1));
    const least = (index + 1) * height - box.clientHeight;
    box.scrollTop = Math.min(Math.max(top(), least), index * height) / stretch();
    active = { index };
    mark();
    moved();
  }

  /** A key for a row that has yet to arrive waits for it. */
  function press(key) {
    const row = options.get(active.name)?.row;
    if (!isAnswered && (!row || box.ariaBusy)) waiting = key;
    else if (row) (keys[key] ?? onOpen)(row);
  }

  function onkeydown(event) {
    const page = Math.max(1, pageRows() - 1);
    const steps = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, Home: -Infinity, End: Infinity };
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in steps) activate(active.index + steps[event.key]);
    else if (["Enter", " ", ...Object.keys(keys)].includes(event.key)) press(event.key);
    else return;
    event.preventDefault();
  }

  onResize([box], signal, moved);
  box.addEventListener("scroll", moved);
  signal.addEventListener("abort", () => watching?.abort());

  return {
    node: h("div", { class: "list" }, box, instead),
    focus: () => box.focus(),
    /** Lists something else, from its top unless `inPlace`. */
    show(wanted, inPlace = false) {
      if (signal.aborted || JSON.stringify(wanted) === JSON.stringify(given)) return;
      [given, waiting, box.ariaBusy] = [wanted, null, true];
      if (!inPlace) [box.scrollTop, active] = [0, { index: 0 }];
      ask();
    },
    choose(name) {
      chosen = name;
      mark();
    },
    redraw: () => options.forEach((option) => draw(option, option.row)),
    /** For a search box: Down goes to the rows, and Enter opens the first. */
    steer(event) {
      if (event.key === "ArrowDown") box.focus();
      else if (event.key === "Enter" && !event.isComposing) press("Enter");
      else return;
      event.preventDefault();
    },
  };
}
