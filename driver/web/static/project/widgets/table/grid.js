// Draws the rows of a view that are in sight, and lets a person sort and select them.

import { fill, h, newId } from "../../../lib/dom.js";
import { icon } from "../../../lib/icons.js";
import { onResize } from "../../../lib/lifetimes.js";

const ROW = 36;
const SPARE = 8;
const MARK = 36;

export class Grid {
  /** "multiple", "single" or "none". */
  selecting = "multiple";
  #head = h("div", { class: "head", role: "row", "aria-rowindex": 1 });
  #body = h("div", { class: "rows", role: "rowgroup" });
  #id = newId();
  #drawn = new Map();
  // They are remembered, as a table that is covered has no size.
  #top = 0;
  #height = 0;
  // Rows of the cache: the one that the keys act on, and where a range begins.
  #active; #anchor;
  #view; #onChange;

  constructor(view, signal, onChange) {
    [this.#view, this.#onChange] = [view, onChange];
    const events = { onscroll: () => this.#measure(), onkeydown: (event) => this.#press(event) };
    this.node = h("div", { class: "grid", role: "grid", tabindex: 0, ...events }, this.#head, this.#body);
    this.#body.addEventListener("click", (event) => this.#click(event));
    this.node.addEventListener("focus", () => this.#enter());
    onResize([this.node], signal, () => this.#measure());
  }

  /** [first, end) in `view.shown`, of the rows that are at least half in sight. */
  get viewport() {
    const end = Math.min(Math.round((this.#top + this.#height) / ROW), this.#view.shown.length);
    return [Math.min(Math.round(this.#top / ROW), end), end];
  }

  /** `follow` is that of View.load. */
  keepPlace(follow) {
    [this.#active, this.#anchor] = [this.#active, this.#anchor].map((row) => (row === undefined ? row : follow(row)));
  }

  draw({ fromTop = false } = {}) {
    const { visibleColumns: columns, shown } = this.#view;
    const mark = this.selecting === "none" ? 0 : MARK;
    const widths = columns.map(({ width }) => `minmax(${width}px, ${width}fr)`);
    this.node.style.setProperty("--columns", widths.join(" "));
    this.node.style.setProperty("--least", `${columns.reduce((sum, { width }) => sum + width, mark)}px`);
    this.node.style.setProperty("--row", `${ROW}px`);
    this.node.style.setProperty("--mark", `${mark}px`);
    this.node.dataset.selecting = this.selecting;
    Object.assign(this.node, { ariaRowCount: shown.length + 1, ariaMultiSelectable: this.selecting === "multiple" });
    const focused = [...this.#head.children].findIndex((cell) => cell.contains(document.activeElement));
    fill(this.#head, columns.map((column) => this.#heading(column)));
    this.#head.children[focused]?.firstChild.focus({ preventScroll: true });
    this.#body.style.height = `${shown.length * ROW}px`;
    this.#drawn.clear();
    fill(this.#body);
    if (fromTop) this.node.scrollTop = this.#top = 0;
    this.#measure();
  }

  #heading(column) {
    const { sort, sortColumn } = this.#view;
    const order = column === sortColumn ? (sort.descending ? "descending" : "ascending") : null;
    const onclick = () => {
      this.#view.setSort(order === "descending" ? null : { name: column.name, descending: order === "ascending" });
      this.draw({ fromTop: true });
      this.#onChange("sort");
    };
    const arrow = icon(order === "descending" ? "down" : "up");
    const control = h("button", { type: "button", onclick }, h("span", null, column.label), arrow);
    return h("div", { role: "columnheader", "aria-sort": order, class: column.isNumber ? "number" : null }, control);
  }

  #measure() {
    if (this.node.clientHeight) [this.#top, this.#height] = [this.node.scrollTop, this.node.clientHeight - ROW];
    this.paint();
  }

  /** Rows that stay are left alone, and the order of the elements is that of the rows, for a screen reader. */
  paint() {
    const { shown, selected, visibleColumns: columns } = this.#view;
    const [from, to] = this.viewport;
    const [first, end] = [Math.max(0, from - SPARE), Math.min(shown.length, to + SPARE)];
    for (const [place, node] of this.#drawn) {
      if (place >= first && place < end) continue;
      node.remove();
      this.#drawn.delete(place);
    }
    this.node.removeAttribute("aria-activedescendant");
    for (let place = end - 1, next = null; place >= first; place--) {
      if (!this.#drawn.has(place)) this.#drawn.set(place, this.#body.insertBefore(this.#row(place, columns), next));
      next = this.#drawn.get(place);
      if (this.selecting !== "none") next.ariaSelected = selected.has(shown[place]);
      const isActive = next.classList.toggle("active", shown[place] === this.#active);
      if (isActive) this.node.setAttribute("aria-activedescendant", next.id);
    }
  }

  #row(place, columns) {
    const cells = columns.map((column) => {
      const text = column.text(this.#view.shown[place]);
      const title = text.length * 9 > column.width ? text : null;
      return h("div", { role: "gridcell", class: column.isNumber ? "number" : null, title }, text);
    });
    const position = { id: `${this.#id}-${place}`, "aria-rowindex": place + 2, style: { top: `${place * ROW}px` } };
    return h("div", { role: "row", ...position }, cells);
  }

  #enter() {
    const [first, end] = this.viewport;
    const inSight = this.#view.shown.slice(first, end);
    if (!inSight.includes(this.#active)) this.#active = inSight[0];
    this.paint();
  }

  #click({ target, shiftKey }) {
    const row = target.closest("[role=row]");
    if (row) this.#select((this.#active = this.#view.shown[row.ariaRowIndex - 2]), shiftKey);
  }

  #select(row, isRange) {
    const { selected, shown } = this.#view;
    if (this.selecting === "none" || row === undefined) return this.paint();
    const ends = [shown.indexOf(this.#anchor), shown.indexOf(row)].sort((a, b) => a - b);
    if (isRange && this.selecting === "multiple" && ends[0] >= 0) {
      for (const each of shown.slice(ends[0], ends[1] + 1)) selected.add(each);
    } else if (!selected.delete((this.#anchor = row))) {
      if (this.selecting === "single") selected.clear();
      selected.add(row);
    }
    this.#selected();
  }

  #selected() {
    this.paint();
    this.#onChange("selection");
  }

  #press(event) {
    const { key, shiftKey, ctrlKey, metaKey, altKey, target } = event;
    const { shown, selected } = this.#view;
    if (target !== this.node || altKey || !shown.length) return;
    const page = Math.max(1, Math.floor(this.#height / ROW) - 1);
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: page, PageUp: -page, End: Infinity, Home: -Infinity }[key];
    if (step) {
      this.#move(step, shiftKey && this.selecting === "multiple");
    } else if (key === " " || key === "Enter") {
      this.#select(this.#active, shiftKey);
    } else if (key === "a" && (ctrlKey || metaKey) && this.selecting === "multiple") {
      for (const row of shown) selected.add(row);
      this.#selected();
    } else if (key === "Escape" && selected.size) {
      selected.clear();
      this.#selected();
    } else return;
    event.preventDefault();
  }

  #move(step, isRange) {
    const { shown } = this.#view;
    const place = Math.max(0, Math.min(shown.indexOf(this.#active) + step, shown.length - 1));
    if (isRange) this.#anchor = this.#active;
    this.#active = shown[place];
    this.node.scrollTop = Math.min(place * ROW, Math.max(this.node.scrollTop, (place + 1) * ROW - this.#height));
    this.#measure();
    if (isRange) this.#select(this.#active, true);
  }
}
