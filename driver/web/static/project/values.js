// Reads attributes and datapoints, which are all text.

export const MISSING = "–";
const THEMED = ["accent", "good", "warning", "bad", "muted"];
const POSITION = /^\s*x(-?\d+(?:\.\d+)?)y(-?\d+(?:\.\d+)?)\s*$/;

/** As the driver reads it, which has the last word on whether an object takes commands. */
export const isTrue = (text) => text != null && !/^(|false|off|[-+]?0+(\.0*)?%?)$/i.test(text.trim());

export function numberOf(text, otherwise) {
  const number = text?.trim() ? Number(text.replace(/%$/, "")) : NaN;
  return Number.isFinite(number) ? number : otherwise;
}

export const isPosition = (text) => POSITION.test(text);

/** What is no position is at the corner. */
export function positionOf(text) {
  const [, x = 0, y = 0] = POSITION.exec(text) ?? [];
  return { x: Number(x), y: Number(y) };
}

/** Empty for what is no colour. */
export function colorOf(text) {
  if (THEMED.includes(text)) return `var(--${text})`;
  return /^#?\w+$/.test(text ?? "") && CSS.supports("color", text) ? text : "";
}

export const withUnit = (text, unit) =>
  !unit || text.endsWith(unit) ? text : `${text}${unit === "%" ? "" : "\u00a0"}${unit}`;
