// A table's columns: what its `columns` attribute asks for, on the rows that have come.

import { folded } from "../../../lib/words.js";
import { asNumber, formatter, isEmpty, ranks } from "./values.js";

const MOST = 100;
const SAMPLE = 200;
const [ARROW, PADDING, NARROWEST, WIDEST] = [22, 26, 56, 320];
const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `14px ${getComputedStyle(document.body).fontFamily}`;

// In a table, each digit is as wide as a nought.
const widthOf = (text) => Math.ceil(ruler.measureText(text.slice(0, 80).replace(/\d/g, "0")).width);

class Column {
  #rows; #index; #texts; #ranks;

  constructor({ dataname, label, format, hidden, width, decimals, unit }, { columns, rows }) {
    this.#rows = rows;
    this.#index = columns.findIndex((name) => name.toLowerCase() === dataname.toLowerCase());
    this.isMissing = this.#index < 0;
    this.name = columns[this.#index] ?? dataname;
    this.label = String(label || this.name).slice(0, 200);
    this.format = typeof format === "string" ? format.toLowerCase() : "";
    this.isHidden = String(hidden) === "true";
    this.display = formatter({ format: this.format, decimals, unit });
    const length = Math.min(rows.length, SAMPLE);
    const sample = Array.from({ length }, (_, index) => this.raw(Math.ceil(((index + 1) * rows.length) / length) - 1));
    const filled = sample.filter((value) => !isEmpty(value));
    const hasNumbers = filled.length > 0 && filled.every((value) => !Number.isNaN(asNumber(value)));
    this.isNumber = this.format === "number" || (!this.format && hasNumbers);
    const needed = Math.max(widthOf(this.label) + ARROW, ...filled.map((value) => widthOf(this.display(value))));
    this.width = Math.max(NARROWEST, parseFloat(width) || Math.min(needed + PADDING, WIDEST));
  }

  raw(row) {
    return this.#rows[row][this.#index] ?? null;
  }

  text(row) {
    return this.display(this.raw(row));
  }

  /** Of every row, for the filter. Formatting is slow, and values repeat. */
  get searchable() {
    const known = new Map();
    return (this.#texts ??= this.#rows.map((_, row) => {
      const value = this.raw(row);
      if (!known.has(value)) known.set(value, folded(this.display(value)));
      return known.get(value);
    }));
  }

  /** Of every row. An empty cell's is -1. */
  get ranks() {
    if (!this.#ranks) {
      const values = this.#rows.map((_, row) => this.raw(row));
      const places = ranks(values, this.format);
      this.#ranks = Int32Array.from(values, (value) => places.get(value) ?? -1);
    }
    return this.#ranks;
  }
}

/** With no `json`, all of the datasource's. Throws if it is not a list of columns. */
export function columnsOf(json, data) {
  let wanted;
  try {
    wanted = JSON.parse(json?.trim() || "[]");
  } catch {}
  if (!Array.isArray(wanted) || wanted.some((each) => typeof each?.dataname !== "string")) {
    throw new Error('The table\'s columns must be a JSON list such as [{"dataname": "room", "label": "Room"}].');
  }
  if (!wanted.length) wanted = data.columns.map((dataname) => ({ dataname }));
  return wanted.slice(0, MOST).map((each) => new Column(each, data));
}
