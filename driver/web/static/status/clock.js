// The site's wall clock. A wall time is counted in milliseconds as if it were UTC.

import { session } from "../lib/api.js";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const MONTH = 31 * DAY;
const STEPS = [
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * MINUTE),
  ...[1, 2, 3, 4, 6, 12].map((hours) => hours * HOUR),
  ...[1, 2, 4, 7, 14].map((days) => days * DAY),
  ...[1, 2, 3, 4, 6, 12, 24, 60, 120].map((months) => months * MONTH),
];
const A_MONDAY = 4 * DAY;
let fields;

/** As 2027-01-31T07:30:00. */
export function wallIso(instant) {
  fields ??= new Intl.DateTimeFormat("sv-SE", { timeZone: session.zone, dateStyle: "short", timeStyle: "medium" });
  return fields.format(instant).replace(" ", "T");
}

const wallOf = (instant) => Date.parse(`${wallIso(instant)}Z`);

/** The time alone if it is today's. */
export function wallText(iso) {
  const dateStyle = iso.slice(0, 10) === wallIso(Date.now()).slice(0, 10) ? undefined : "medium";
  return new Date(`${iso}Z`).toLocaleString(undefined, { timeZone: "UTC", dateStyle, timeStyle: "medium" });
}

/** None in the hour that spring skips, and two in the one that autumn repeats. */
function instantsOf(wall) {
  const offsets = new Set([wall - DAY, wall + DAY].map((near) => wallOf(near) - near));
  return [...offsets].map((offset) => wall - offset).filter((instant) => wallOf(instant) === wall);
}

function* walls(from, to, step) {
  if (step < MONTH) {
    for (let wall = Math.floor((from - A_MONDAY) / step) * step + A_MONDAY; wall <= to; wall += step) yield wall;
  } else {
    const year = Math.floor(new Date(from).getUTCFullYear() / 10) * 10;
    for (let month = 0; Date.UTC(year, month) <= to; month += step / MONTH) yield Date.UTC(year, month);
  }
}

/** About `most` round times on the site's clock, as [instant, label]. */
export function timeTicks(start, stop, most) {
  const step = STEPS.find((each) => (stop - start) / each <= most) ?? STEPS.at(-1);

  function label(wall) {
    const date = new Date(wall);
    const inMonths = date.getUTCMonth() ? { month: "short" } : { year: "numeric" };
    const inDays = wall % DAY ? { timeStyle: "short" } : { day: "numeric", month: "short" };
    return date.toLocaleString(undefined, { timeZone: "UTC", ...(step < MONTH ? inDays : inMonths) });
  }

  return [...walls(wallOf(start) - HOUR, wallOf(stop) + HOUR, step)]
    .flatMap((wall) => instantsOf(wall).slice(0, step > HOUR ? 1 : 2).map((instant) => [instant, label(wall)]))
    .filter(([instant]) => start <= instant && instant <= stop);
}
