// The errors of the EVENTS file on show. The driver checks it whenever the typing rests.

import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { setText } from "../lib/keyed.js";
import { changes } from "./diff.js";

const REST = 400;

export class Problems {
  node = h("ul", { class: "problems", "aria-label": "Errors", hidden: true });
  summary = h("span", { class: "verdict", role: "status" });
  #editor;
  #signal;
  #file;
  #lines;
  #timer;
  #checked;
  #found = [];
  #isAsking = false;

  constructor(editor, signal) {
    [this.#editor, this.#signal] = [editor, signal];
  }

  show(file) {
    if (file !== this.#file) {
      [this.#file, this.#checked, this.#found] = [file, null, []];
      this.#render("");
    } else if (this.#found.length && file.lines.length !== this.#lines.length) this.#shift(file.lines);
    this.#lines = file.lines;
    clearTimeout(this.#timer);
    const isDue = file.told.language === "EVENTS" && !file.isUnsent && this.#checked !== file.revision;
    if (isDue && !this.#isAsking) this.#timer = setTimeout(() => this.#ask(file), this.#checked ? REST : 0);
  }

  /** Until the next check, the marks move or go with their lines. */
  #shift(lines) {
    const moves = changes(this.#lines, lines);
    this.#found = this.#found.filter(({ line }) => !moves.some(({ start, end }) => start < line && line <= end));
    for (const problem of this.#found) {
      const last = moves.findLast(({ end }) => end < problem.line);
      if (last) problem.line += last.at + last.lines.length - last.end;
    }
    this.#render();
  }

  async #ask(file) {
    this.#isAsking = true;
    const answer = await api.get("/code/problems", { name: file.name }, this.#signal).catch(() => null);
    this.#isAsking = false;
    if (this.#signal.aborted) return;
    if (file === this.#file && !answer) return this.#render("Not checked");
    if (file === this.#file && answer.revision === file.revision && !file.isUnsent) {
      [this.#checked, this.#found] = [answer.revision, answer.problems];
      this.#render(answer.count ? count(answer.count, "error") : "No errors");
    }
    this.show(this.#file);
  }

  #render(verdict = this.summary.textContent) {
    const editor = this.#editor;
    const entry = ({ line, text }) =>
      h(
        "li",
        null,
        h(
          "button",
          { type: "button", onclick: () => editor.goTo(line) },
          icon("alert"),
          h("b", null, `Line ${line}`),
          h("span", null, text),
        ),
      );
    fill(this.node, this.#found.map(entry));
    this.node.hidden = !this.#found.length;
    setText(this.summary, verdict);
    this.summary.classList.toggle("faulty", this.#found.length > 0);
    editor.problems = new Map(this.#found.map(({ line, text }) => [line, text]));
    editor.draw();
  }
}
