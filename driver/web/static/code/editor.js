// A plain text field, whose own letters are clear, over a drawing of the few lines that are in sight.

import { fill, h } from "../lib/dom.js";
import { onResize } from "../lib/lifetimes.js";
import { changes, stretch } from "./diff.js";
import { Highlighter } from "./highlight.js";
import { handleKeys } from "./keys.js";

const TAB_SIZE = 4;
const MOST_PATCHES = 20;
const MOST_MARKS = 200;

const offsetOf = (lines, index) => lines.slice(0, index).reduce((sum, line) => sum + line.length + 1, 0);

export class Editor {
  field = h("textarea", {
    wrap: "off",
    spellcheck: "false",
    autocapitalize: "off",
    autocomplete: "off",
    autocorrect: "off",
  });
  file = null;
  /** Messages by line number. */
  problems = new Map();
  /** What find looks for, and where its current match starts. */
  sought = null;
  #rows = h("div", { class: "rows" });
  #numbers = h("div", { class: "numbers" });
  #ruler = h("span", { class: "ruler" }, "0".repeat(100));
  node = h(
    "div",
    { class: "sheet" },
    h("div", { class: "drawing", "aria-hidden": true }, this.#ruler, this.#rows, this.#numbers),
    this.field,
  );
  #lines = [];
  #highlighter;
  #frame;
  #onDraw;
  #keys;

  constructor({ signal, onDraw }) {
    const { field } = this;
    this.#onDraw = onDraw;
    this.#keys = handleKeys(this);
    field.addEventListener("input", ({ inputType }) =>
      this.#typed(/^(insert(Composition)?Text|deleteContent)/.test(inputType) && inputType),
    );
    for (const type of ["scroll", "focus", "blur"]) field.addEventListener(type, () => this.draw());
    document.addEventListener("selectionchange", () => document.activeElement === field && this.draw(), { signal });
    onResize([field], signal, () => this.draw());
    signal.addEventListener("abort", () => this.#leave());
  }

  /** Also after each change to the file. */
  show(file) {
    const { field } = this;
    if (file !== this.file) {
      this.#leave();
      [this.file, this.#lines, this.#highlighter] = [file, file.lines, new Highlighter(file.told.language)];
      this.problems = new Map();
      field.ariaLabel = `Text of ${file.name}`;
      field.value = file.lines.join("\n");
      const { start = 0, end = 0, top = 0, left = 0 } = file.place;
      field.setSelectionRange(start, end);
      field.scrollTo(left, top);
    } else if (file.lines !== this.#lines) this.#follow(file.lines);
    this.draw();
  }

  focus() {
    this.field.focus({ preventScroll: true });
    this.#keys.holdTab();
  }

  /** Of an offset, from 0. */
  placeOf(offset = this.field.selectionDirection === "backward" ? this.field.selectionStart : this.field.selectionEnd) {
    let line = 0;
    while (line < this.#lines.length - 1 && offset > this.#lines[line].length) offset -= this.#lines[line++].length + 1;
    return { line, column: offset };
  }

  select(start, end = start) {
    this.field.setSelectionRange(start, end);
    this.reveal(this.placeOf(start));
  }

  goTo(number) {
    this.focus();
    this.select(offsetOf(this.#lines, Math.min(Math.max(number, 1), this.#lines.length) - 1));
  }

  reveal({ line, column = 0 }) {
    const { field } = this;
    const { height, width } = this.#ruler.getBoundingClientRect();
    const cells = [...(this.#lines[line] ?? "").slice(0, column)].reduce(
      (sum, letter) => sum + (letter === "\t" ? TAB_SIZE - (sum % TAB_SIZE) : 1),
      0,
    );
    const [x, y] = [(cells * width) / 100, line * height];
    if (y < field.scrollTop || y > field.scrollTop + field.clientHeight - 2 * height)
      field.scrollTop = y - field.clientHeight / 3;
    if (x < field.scrollLeft || x > field.scrollLeft + field.clientWidth - 48)
      field.scrollLeft = x - field.clientWidth / 2;
    this.draw();
  }

  replace(text, start, end, mode = "end") {
    this.field.setRangeText(text, start, end, mode);
    this.#typed();
    this.reveal(this.placeOf());
  }

  /** `verb` is "undo" or "redo". The caret goes to the end of what changed. */
  travel(verb) {
    const before = this.field.value;
    this.file[verb]();
    const after = this.field.value;
    if (before === after) return;
    const { start, lines: inserted } = stretch(before, after);
    this.select(start + inserted.length);
  }

  draw() {
    this.#frame ??= requestAnimationFrame(() => {
      this.#frame = null;
      if (!this.file || !this.node.isConnected) return;
      this.#paint();
      this.#onDraw();
    });
  }

  #leave() {
    const { selectionStart: start, selectionEnd: end, scrollTop: top, scrollLeft: left, offsetWidth } = this.field;
    if (this.file && offsetWidth) this.file.place = { start, end, top, left };
  }

  #typed(kind) {
    // Neither can be saved. Their stand-in is as long, so the caret stays.
    const text = this.field.value.toWellFormed().replaceAll("\0", "\ufffd");
    this.#lines = text.split("\n");
    this.file.type(this.#lines, kind);
  }

  /** Stretch by stretch, so that the caret keeps its place in the text. */
  #follow(lines) {
    const old = this.#lines;
    const found = changes(old, lines);
    this.#lines = lines;
    const { scrollTop, scrollLeft } = this.field;
    for (const { start, end, lines: added } of found.length > MOST_PATCHES ? [stretch(old, lines)] : found.reverse()) {
      // With a line on either side, so that the line breaks are within it.
      const [above, below] = [old.slice(Math.max(0, start - 1), start), old.slice(end, end + 1)];
      const [was, now] = [old.slice(start, end), added].map((middle) => [...above, ...middle, ...below].join("\n"));
      const letters = stretch(was, now);
      const offset = offsetOf(old, start - above.length);
      this.field.setRangeText(letters.lines, offset + letters.start, offset + letters.end, "preserve");
    }
    this.field.scrollTo(scrollLeft, scrollTop);
  }

  #paint() {
    const { scrollTop, scrollLeft, clientHeight } = this.field;
    const { height } = this.#ruler.getBoundingClientRect();
    if (!height) return;
    const lines = this.#lines;
    const first = Math.max(0, Math.floor(scrollTop / height) - 1);
    const last = Math.min(lines.length, first + Math.ceil(clientHeight / height) + 3);
    const near = this.file.changes.filter(({ at, lines: added }) => at <= last && at + added.length >= first);
    const caret = document.activeElement === this.field ? this.placeOf().line : -1;
    const [rows, numbers] = [[], []];
    for (let index = first, offset = offsetOf(lines, first); index < last; offset += lines[index++].length + 1) {
      const change = near.find(({ at, lines: added }) =>
        added.length ? index >= at && index < at + added.length : index === Math.min(at, lines.length - 1),
      );
      const problem = this.problems.get(index + 1);
      const marks = [
        change && (change.lines.length ? "changed" : "cut"),
        change?.isAssisted && "assisted",
        problem && "faulty",
        index === caret && "current",
      ];
      const attributes = { class: marks.filter(Boolean).join(" ") };
      const pieces = this.#highlighter
        .pieces(lines, index)
        .map(([text, kind]) => (kind ? h("span", { class: kind }, text) : text));
      rows.push(
        h(
          "div",
          attributes,
          this.#matches(lines[index], offset),
          h("span", { class: "text" }, pieces),
          problem && h("i", null, problem),
        ),
      );
      numbers.push(h("div", attributes, index + 1));
    }
    fill(this.#rows, rows);
    fill(this.#numbers, numbers);
    const { style } = this.node;
    style.setProperty("--digits", Math.max(3, String(lines.length).length));
    this.#rows.style.setProperty("--left", `${-scrollLeft}px`);
    for (const node of [this.#rows, this.#numbers]) node.style.setProperty("top", `${first * height - scrollTop}px`);
  }

  #matches(line, offset) {
    if (!this.sought) return null;
    const parts = [];
    let done = 0;
    for (const { 0: text, index } of line.matchAll(this.sought.pattern)) {
      const isCurrent = offset + index === this.sought.start;
      if (parts.length > 2 * MOST_MARKS && !isCurrent) continue;
      parts.push(line.slice(done, index), h("mark", { class: isCurrent ? "current" : null }, text));
      done = index + text.length;
    }
    return parts.length ? h("span", { class: "matches" }, parts) : null;
  }
}
