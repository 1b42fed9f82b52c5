// How a cell reads, and where it sorts.

import { siteTime } from "../../../lib/format.js";

const DATE = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/;
const TIME = /^(\d\d?):(\d\d)(?::(\d\d))?$/;
// Codes such as 007 are no numbers, and neither is what has too many digits to be held exactly.
const NUMBER = /^-?(0|[1-9]\d{0,14})(\.\d+)?$/;
const STYLES = {
  date: { dateStyle: "medium" },
  time: { timeStyle: "short" },
  datetime: { dateStyle: "medium", timeStyle: "short" },
};
// A smaller count since 1970 is of seconds.
const FIRST_IN_MILLISECONDS = 1e11;
const collator = new Intl.Collator(undefined, { numeric: true, sensitivity: "base" });

export const isEmpty = (value) => value === null || value === "";

export const asNumber = (value) => (typeof value === "number" ? value : NUMBER.test(value) ? +value : NaN);

/** { time, isLocal }, or null. A local one names no zone, and its time is what the clock showed, taken as UTC. */
function moment(value) {
  if (typeof value === "number") {
    const time = +new Date(Math.abs(value) < FIRST_IN_MILLISECONDS ? value * 1000 : value);
    return Number.isNaN(time) ? null : { time, isLocal: false };
  }
  const clock = TIME.exec(value);
  if (clock) return { time: Date.UTC(1970, 0, 1, clock[1], clock[2], clock[3] ?? 0), isLocal: true, lacks: "date" };
  const [, day, hour, zone] = DATE.exec(value) ?? [];
  const time = Date.parse(`${day}T${hour ?? "00:00"}${zone ?? "Z"}`);
  // Date.parse takes 30 February for a day in March.
  if (!day || Number.isNaN(time) || new Date(day).getUTCDate() !== +day.slice(8)) return null;
  return { time, isLocal: !zone, lacks: hour ? null : "time" };
}

const plain = (value) => String(typeof value === "number" && !Number.isInteger(value) ? +value.toPrecision(12) : value);

function momentFormat(format) {
  const inUtc = ([name, style]) => [name, new Intl.DateTimeFormat(undefined, { ...style, timeZone: "UTC" })];
  const local = Object.fromEntries(Object.entries(STYLES).map(inUtc));
  return (value) => {
    const read = moment(value);
    if (!read || read.lacks === format) return plain(value);
    const style = { date: "time", time: "date" }[read.lacks] ?? format;
    return read.isLocal ? local[style].format(read.time) : siteTime(read.time, STYLES[style]);
  };
}

function numberFormat(decimals, unit) {
  const digits = /^\d$/.test(decimals) && { minimumFractionDigits: +decimals, maximumFractionDigits: +decimals };
  const { format } = new Intl.NumberFormat(undefined, digits || {});
  return (value) => (Number.isNaN(asNumber(value)) ? plain(value) : format(asNumber(value)) + (unit ? ` ${unit}` : ""));
}

/** From a cell to its text. One that does not fit the format is shown as it is. */
export function formatter({ format, decimals, unit }) {
  let text = plain;
  if (Object.hasOwn(STYLES, format)) text = momentFormat(format);
  else if (format === "number") text = numberFormat(decimals, unit);
  return (value) => (isEmpty(value) ? "" : text(value));
}

/** Each value's place: numbers and dates in their order, and then texts in the alphabet's. */
export function ranks(values, format) {
  const amount = (value) => {
    const number = Object.hasOwn(STYLES, format) ? NaN : asNumber(value);
    return Number.isNaN(number) ? (moment(value)?.time ?? NaN) : number;
  };
  const [amounts, texts] = [[], []];
  for (const value of new Set(values)) {
    if (isEmpty(value)) continue;
    const key = format === "text" ? NaN : amount(value);
    if (Number.isNaN(key)) texts.push([value, String(value)]);
    else amounts.push([value, key]);
  }
  amounts.sort((a, b) => a[1] - b[1]);
  texts.sort((a, b) => collator.compare(a[1], b[1]));
  return new Map([...amounts, ...texts].map(([value], rank) => [value, rank]));
}
