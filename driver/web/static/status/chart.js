// A chart, with a readout by pointer and keyboard, and the same as a table. It fetches nothing.
//
// A series is { kind: "number" | "amount" | "state", start, stop, unit, step, pieces }, with times in milliseconds.
// Its pieces are { start, stop, value, low, high, note }, in order. One whose value is null is a gap.

import { fill, h, stylesheet, svg } from "../lib/dom.js";
import { MOMENT, siteTime } from "../lib/format.js";
import { onResize } from "../lib/lifetimes.js";
import { isGap, plot, stateClasses } from "./plot.js";

await stylesheet(import.meta.resolve("./chart.css"));

const REACH = 4;
const MOST_IN_LEGEND = 7;
const WHOLE_STEPS = { day: { dateStyle: "full" }, month: { month: "long", year: "numeric" } };
const rounded = new Intl.NumberFormat(undefined, {
  maximumFractionDigits: 2,
  maximumSignificantDigits: 3,
  roundingPriority: "morePrecision",
}).format;

function when({ start, stop }, { step }) {
  if (step in WHOLE_STEPS && stop - start < (step === "day" ? 26 : 32 * 24) * 3_600_000) {
    return siteTime(start, WHOLE_STEPS[step]);
  }
  const second = !step && stop - start < 600_000 ? "2-digit" : undefined;
  const day = (time) => siteTime(time, { dateStyle: "short" });
  const end = day(start) === day(stop) ? { hour: "2-digit", minute: "2-digit" } : MOMENT;
  return `${siteTime(start, { ...MOMENT, second })} – ${siteTime(stop, { ...end, second })}`;
}

const amount = (value, { unit }) => (unit ? `${rounded(value)} ${unit}` : rounded(value));

function what(piece, series) {
  if (isGap(piece)) return `Not known: ${piece.note}`;
  let text = series.kind === "state" ? piece.value || "(empty)" : amount(piece.value, series);
  if (piece.low !== piece.high) {
    const range = `${rounded(piece.low)} to ${amount(piece.high, series)}`;
    text = series.step ? `${text} on average, ${range}` : range;
  }
  return piece.note ? `${text} (${piece.note})` : text;
}

function summary(series) {
  const known = series.pieces.filter((piece) => !isGap(piece));
  const key = (kind, text) => h("span", { class: "key" }, h("i", { class: kind }), h("span", null, text));
  const gap = known.length < series.pieces.length && key("gap", "not known");
  if (!known.length) return "Nothing was recorded in this period.";
  if (series.kind === "state") {
    const states = [...stateClasses(series)];
    const others = states.length > MOST_IN_LEGEND && key("state-other", "others");
    return [states.slice(0, MOST_IN_LEGEND).map(([state, kind]) => key(kind, state || "(empty)")), others, gap];
  }
  const figure = (label, value) => h("span", null, `${label} `, h("strong", null, amount(value, series)));
  if (series.kind === "amount") {
    const total = figure("Total", known.reduce((sum, piece) => sum + piece.value, 0));
    return [total, h("span", null, `by ${series.step}`), gap];
  }
  const lowest = figure("Lowest", Math.min(...known.map((piece) => piece.low ?? piece.value)));
  return [lowest, figure("Highest", Math.max(...known.map((piece) => piece.high ?? piece.value))), gap];
}

/** `show(series)` draws, and draws again. `height()` gives the pixels that the drawing may take. */
export function chart(label, signal, height) {
  const readout = h("div", { class: "readout" });
  const steering = { onkeydown, onpointermove: point, onpointerdown: point, onblur: () => select(null) };
  const slider = { role: "slider", tabindex: 0, "aria-label": `Chart of ${label}` };
  const canvas = h("div", { class: "canvas", ...slider, ...steering });
  const sheet = h("div", { class: "sheet", role: "region", tabindex: 0, "aria-label": `Table of ${label}` });
  const table = h("details", { ontoggle: tabulate }, h("summary", null, "Show as a table"), sheet);
  const cursor = svg("g", { class: "cursor" });
  let series, drawn;
  let index = null;

  function draw() {
    if (!series || !canvas.clientWidth) return;
    drawn = plot(series, canvas.clientWidth, height?.());
    drawn.node.append(cursor);
    fill(canvas, drawn.node);
    select(index);
  }

  function select(wanted) {
    if (!drawn) return;
    const last = series.pieces.length - 1;
    index = wanted === null ? null : Math.max(0, Math.min(wanted, last));
    const piece = series.pieces[index ?? last];
    const [time, text] = [when(piece, series), what(piece, series)];
    Object.assign(canvas, { ariaValueMin: 0, ariaValueMax: last, ariaValueNow: index ?? last });
    canvas.ariaValueText = `${text}, ${time}`;
    fill(readout, index === null ? summary(series) : [h("strong", null, text), h("span", null, time)]);
    const box = drawn.box(piece);
    const hasDot = series.kind === "number" && !isGap(piece);
    const dot = hasDot && svg("circle", { cx: box.x + box.width / 2, cy: drawn.y(piece.value), r: 4 });
    const around = box.width < REACH ? { x: box.x - REACH, width: box.width + 2 * REACH } : {};
    fill(cursor, index !== null && [svg("rect", { ...box, ...around }), dot]);
  }

  /** A brief piece within reach goes before the long one around it, or a press of a button could not be pointed at. */
  function point(event) {
    if (!drawn) return;
    // A project's page is scaled.
    const { left, width } = canvas.getBoundingClientRect();
    const time = drawn.timeAt(((event.clientX - left) * canvas.clientWidth) / width);
    const reach = REACH * drawn.perPixel;
    const distance = ({ start, stop }) => Math.max(start - time, time - stop, 0) + (stop - start > reach ? reach : 0);
    const distances = series.pieces.map(distance);
    select(distances.indexOf(Math.min(...distances)));
  }

  function onkeydown(event) {
    const page = Math.ceil(series.pieces.length / 10);
    const steps = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1, PageDown: -page, PageUp: page };
    const step = { ...steps, Home: -Infinity, End: Infinity }[event.key];
    if (!step || event.altKey) return;
    event.preventDefault();
    select((index ?? series.pieces.length - 1) + step);
  }

  function tabulate() {
    const row = (piece) =>
      h("tr", null, h("th", { scope: "row" }, when(piece, series)), h("td", null, what(piece, series)));
    const head = h("thead", null, h("tr", null, ["Time", "Value"].map((text) => h("th", { scope: "col" }, text))));
    const rows = table.open && series.pieces.toReversed().map(row);
    fill(sheet, rows && h("table", { class: "table" }, head, h("tbody", null, rows)));
  }

  canvas.addEventListener("focus", () => select(index ?? Infinity));
  canvas.addEventListener("pointerleave", ({ pointerType }) => pointerType === "mouse" && select(null));
  onResize([canvas], signal, () => requestAnimationFrame(draw));

  function show(next) {
    const time = index === null ? null : series.pieces[index].start;
    series = next;
    if (time !== null) index = Math.max(0, series.pieces.findLastIndex((piece) => piece.start <= time));
    draw();
    // Not from under somebody who is reading it.
    if (!sheet.contains(document.activeElement)) tabulate();
  }

  return { node: h("div", { class: "chart" }, readout, canvas, table), show, draw };
}
