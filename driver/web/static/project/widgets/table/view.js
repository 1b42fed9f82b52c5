// What a person has made of a table: its filter, order, columns and selection. A row is its index in the cache.

import { folded } from "../../../lib/words.js";
import { columnsOf } from "./columns.js";

const NOTHING = { columns: [], rows: [], total: 0 };

export class View {
  data = NOTHING;
  columns = [];
  filter = "";
  /** { name, descending }, or null for the source's order. */
  sort = null;
  selected = new Set();
  /** The rows that pass the filter, in order. */
  shown = [];
  /** All rows, in order. */
  ordered = [];
  #choices = new Map();
  #json;

  /** Returns a function from a row of before to the same row now, if it is still there. Throws for bad `json`. */
  load(data = NOTHING, json = "") {
    const columns = columnsOf(json, data);
    const follow = data === this.data ? (row) => row : follower(this.data.rows, data.rows);
    if (data !== NOTHING && json !== this.#json) {
      this.#choices.clear();
      this.#json = json;
    }
    [this.data, this.columns] = [data, columns];
    this.selected = new Set([...this.selected].map(follow).filter((row) => row !== undefined));
    this.setSort(this.sort);
    return follow;
  }

  isVisible(column) {
    return this.#choices.get(column.name) ?? !column.isHidden;
  }

  get visibleColumns() {
    return this.columns.filter((column) => this.isVisible(column));
  }

  get sortColumn() {
    return this.columns.find(({ name }) => name.toLowerCase() === this.sort?.name.toLowerCase());
  }

  choose(column, isVisible) {
    this.#choices.set(column.name, isVisible);
    this.setFilter(this.filter);
  }

  /** Equal rows keep the source's order, and empty cells come last either way. */
  setSort(sort) {
    this.sort = sort;
    this.ordered = this.data.rows.map((_, row) => row);
    const ranks = this.sortColumn?.ranks;
    const sign = sort?.descending ? -1 : 1;
    if (ranks) this.ordered.sort((a, b) => (ranks[a] < 0) - (ranks[b] < 0) || sign * (ranks[a] - ranks[b]));
    this.setFilter(this.filter);
  }

  /** Each word, or phrase in quotes, must be in one of the row's visible cells. */
  setFilter(text) {
    this.filter = text;
    const words = [...folded(text).matchAll(/["“„]([^"“”]+)|[^\s"“”„]+/g)].map((match) => match[1] ?? match[0]);
    const texts = words.length ? this.visibleColumns.map((column) => column.searchable) : [];
    this.shown = this.ordered.filter((row) => words.every((word) => texts.some((cells) => cells[row].includes(word))));
  }
}

/** A row is known by its first cell if no two share one, as with an ID, and otherwise by all of its cells. */
function follower(before, after) {
  let keys, places;
  return (row) => {
    if (!places) {
      const hasIds = [before, after].every((rows) => new Set(rows.map((cells) => cells[0])).size === rows.length);
      const keysOf = hasIds ? (rows) => rows.map((cells) => cells[0]) : contents;
      [keys, places] = [keysOf(before), new Map(keysOf(after).map((key, index) => [key, index]))];
    }
    return places.get(keys[row]);
  };
}

function contents(rows) {
  const seen = new Map();
  return rows.map((cells) => {
    const text = JSON.stringify(cells);
    seen.set(text, (seen.get(text) ?? 0) + 1);
    return text + seen.get(text);
  });
}
