// The periods that a chart offers. One in use is { seconds, until? }.

const DAY = 86_400;

export const PERIODS = {
  "1h": ["Hour", 3600],
  "6h": ["6 hours", 6 * 3600],
  "1d": ["Day", DAY],
  "7d": ["Week", 7 * DAY],
  "30d": ["Month", 30 * DAY],
  "1y": ["Year", 365 * DAY],
};

/** The end of the period before or after, or null if that is about now. */
export function moved({ seconds, until }, direction) {
  const end = (Date.parse(until) || Date.now()) + direction * seconds * 1000;
  return end < Date.now() - seconds * 100 ? new Date(end).toISOString() : null;
}
