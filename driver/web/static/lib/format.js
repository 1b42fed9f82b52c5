// Times are the site's, wherever the browser is.

import { session } from "./api.js";

export const MOMENT = { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" };
const formats = new Map();

/** `instant` is ISO text, milliseconds or a Date, and `options` are Intl.DateTimeFormat's. */
export function siteTime(instant, options = { dateStyle: "medium", timeStyle: "medium" }) {
  const key = JSON.stringify(options);
  if (!formats.has(key)) formats.set(key, new Intl.DateTimeFormat(undefined, { ...options, timeZone: session.zone }));
  return formats.get(key).format(new Date(instant));
}

/** The time alone if it is today's, and otherwise the day. */
export function shortTime(instant) {
  const day = (moment) => siteTime(moment, { dateStyle: "medium" });
  return day(instant) === day(Date.now()) ? siteTime(instant, { timeStyle: "short" }) : day(instant);
}

export const number = new Intl.NumberFormat().format;

export const count = (amount, noun) => `${number(amount)} ${noun}${amount === 1 ? "" : "s"}`;

export const tokens = (input, output) => `${number(input)} in, ${number(output)} out`;

export function duration(seconds) {
  if (seconds < 0.9995) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 59.5) return `${number(+seconds.toFixed(seconds < 10 ? 1 : 0))} s`;
  const whole = Math.round(seconds);
  return `${number(Math.floor(whole / 60))} min ${whole % 60} s`;
}

export function bytes(size) {
  if (size < 1024) return `${size} B`;
  return size < 2 ** 20 ? `${Math.round(size / 1024)} KB` : `${number(+(size / 2 ** 20).toFixed(1))} MB`;
}
