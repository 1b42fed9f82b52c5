// Draws a series as SVG: numbers as a step line, amounts as bars, and states as bands.

import { newId, svg } from "../lib/dom.js";
import { timeTicks } from "./clock.js";

const [TALL, LOW] = [180, 72];
const [TOP, AXIS, LETTER, TICK_ROOM, THINNEST] = [10, 24, 7, 64, 2];
// Where there is room, charts above each other have their times in line.
const [WIDE, SHARED_LEFT] = [640, 52];
const COLOURS = 6;
const AT_REST = /^(|0|off|false|no|closed|clear|idle|locked|online|none)$/i;

export const isGap = (piece) => piece.value === null;

const precise = new Intl.NumberFormat(undefined, { maximumSignificantDigits: 12 }).format;

/** Each state's class, which does not depend on the order in which they came. */
export function stateClasses({ pieces }) {
  const states = [...new Set(pieces.filter((piece) => !isGap(piece)).map((piece) => piece.value))].sort();
  const rest = states.find((state) => AT_REST.test(state));
  const others = states.filter((state) => state !== rest);
  const coloured = others.map((state, index) => [state, `state-${index < COLOURS ? index : "other"}`]);
  return new Map(rest === undefined ? coloured : [[rest, "state-rest"], ...coloured]);
}

/** Round values that enclose the series. */
function valueTicks({ kind, pieces }) {
  const values = pieces.flatMap((piece) => (isGap(piece) ? [] : [piece.low ?? piece.value, piece.high ?? piece.value]));
  if (kind === "amount") values.push(0);
  let [low, high] = [Math.min(...values), Math.max(...values)];
  if (high - low <= Math.abs(high) * 1e-9) {
    const room = Math.abs(high) / 20 || 1;
    [low, high] = [low && low - room, high + room];
  }
  const unit = 10 ** Math.floor(Math.log10((high - low) / 4));
  const step = unit * [1, 2, 5, 10].find((factor) => (high - low) / (unit * factor) <= 4.001);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.ceil(high / step) - first + 1 }, (_, index) => (first + index) * step);
}

/** Returns the drawing, and how to get from times and values to pixels and back. */
export function plot(series, width, tall) {
  const { kind, start, stop, pieces } = series;
  const hasScale = kind !== "state" && !pieces.every(isGap);
  const [height, ticks] = hasScale ? [tall ?? TALL, valueTicks(series)] : [tall ?? LOW, []];
  const left = Math.max(width > WIDE ? SHARED_LEFT : 0, ...ticks.map((tick) => 10 + LETTER * precise(tick).length));
  const [bottom, perPixel] = [height - AXIS, (stop - start) / (width - left - 1)];
  const x = (time) => +(left + (time - start) / perPixel).toFixed(2);
  const y = (value) => +(bottom - ((value - ticks[0]) / (ticks.at(-1) - ticks[0])) * (bottom - TOP)).toFixed(2);

  /** Never so thin that it would go unseen. */
  function box(piece, from = TOP, to = bottom) {
    const wide = Math.max(THINNEST, x(piece.stop) - x(piece.start));
    return { x: Math.min(x(piece.start), width - wide), width: wide, y: from, height: to - from };
  }

  const hatch = newId();
  const stripes = { id: hatch, width: 6, height: 6, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" };
  const grid = ticks.map((tick) => [
    svg("path", { class: "rule", d: `M${left} ${y(tick)}H${width}` }),
    svg("text", { x: left - 8, y: y(tick) + 4, "text-anchor": "end" }, precise(tick)),
  ]);
  const times = timeTicks(start, stop, (width - left) / TICK_ROOM).map(([time, label]) => {
    const half = (label.length * LETTER) / 2;
    const text = svg("text", { x: x(time), y: height - 5, "text-anchor": "middle" }, label);
    const fits = x(time) > half && x(time) < width - half;
    return [svg("path", { class: "rule", d: `M${x(time)} ${bottom}v5` }), fits && text];
  });
  const node = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, height, "aria-hidden": true },
    svg("pattern", stripes, svg("path", { class: "stripe", d: "M3 0v6" })),
    grid,
    times,
    pieces.filter(isGap).map((gap) => svg("rect", { class: "gap", fill: `url(#${hatch})`, ...box(gap) })),
    { number: line, amount: bars, state: bands }[kind](series, { x, y, box }),
  );
  return { node, box, y, perPixel, timeAt: (pixel) => start + (pixel - left) * perPixel };
}

function line({ pieces, step }, { x, y }) {
  let [path, ranges, isJoined] = ["", "", false];
  for (const piece of pieces) {
    const [from, to] = [x(piece.start), x(piece.stop)];
    if (!isGap(piece)) {
      path += isJoined ? "" : `M${from} ${y(piece.value)}`;
      if (piece.low !== null && step) ranges += `M${from} ${y(piece.low)}H${to}V${y(piece.high)}H${from}z`;
      else if (piece.low !== null) path += `V${y(piece.low)}V${y(piece.high)}`;
      path += `V${y(piece.value)}H${to}`;
    }
    isJoined = !isGap(piece);
  }
  return [svg("path", { class: "range", d: ranges }), svg("path", { class: "line", d: path })];
}

function bars({ pieces }, { y, box }) {
  return pieces.map((piece) => {
    if (isGap(piece)) return null;
    const shape = box(piece, Math.min(y(piece.value), y(0) - 1), y(0));
    const space = Math.min(4, shape.width * 0.15);
    const narrowed = { x: shape.x + space / 2, width: shape.width - space, rx: Math.min(2, space) };
    return svg("rect", { class: piece.note ? "bar unsure" : "bar", ...shape, ...narrowed });
  });
}

function bands(series, { box }) {
  const classes = stateClasses(series);
  const length = (piece) => piece.stop - piece.start;
  // The brief ones last, so that they are on top.
  const known = series.pieces.filter((piece) => !isGap(piece)).sort((a, b) => length(b) - length(a));
  return known.map((piece) => svg("rect", { class: `band ${classes.get(piece.value)}`, ...box(piece) }));
}
