// The driver gives its reasons without a capital or a full stop.

/** A setting's or datapoint's name keeps its case. */
export const capital = (text) => text.replace(/^[a-z](?=[a-z]*(?:[ ,]|$))/, (letter) => letter.toUpperCase());

export const sentence = (text) => capital(text).replace(/(?<![.?!…])$/, ".");

/** Without capitals or accents, and with one kind of space. */
export const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** Returns the test of whether a text has every word that was typed. */
export function finding(typed) {
  const words = folded(typed).split(/\s+/);
  return (text) => words.every((word) => folded(text).includes(word));
}
