// The files that can be opened: the sources first.

import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { button, iconButton, loading, notice, searchBox, stepThrough } from "../lib/ui.js";
import { finding } from "../lib/words.js";

const MOST_SHOWN = 200;

/** Its own name stands out from its folder. */
export function label(name) {
  const cut = name.lastIndexOf("/") + 1;
  return [h("bdi", null, name.slice(cut)), cut > 0 && h("small", null, name.slice(0, cut - 1))];
}

export class FileList {
  /** As the driver last listed them. */
  known = null;
  #filter = searchBox("Filter the files", "Filter", () => this.#render());
  #groups = h("div", { class: "groups", onkeydown: (event) => stepThrough(this.#entries(), event) }, loading());
  #signal;
  #onOpen;
  #current;

  constructor({ signal, onOpen, onNew, onClose }) {
    [this.#signal, this.#onOpen] = [signal, onOpen];
    const closer = iconButton("Close the file list", "close", { onclick: onClose });
    closer.classList.add("when-narrow");
    const header = h(
      "header",
      null,
      h("h1", null, "Code"),
      button("New file", { icon: "plus", kind: "quiet", onclick: onNew }),
      closer,
    );
    this.node = h("section", { class: "list", "aria-label": "Files" }, header, this.#filter.node, this.#groups);
    addEventListener("focus", () => this.load(), { signal });
    this.load();
  }

  async load() {
    try {
      const known = await api.get("/code/files", null, this.#signal);
      if (JSON.stringify(known) === JSON.stringify(this.known)) return;
      this.known = known;
      this.#render();
    } catch (error) {
      if (!this.known)
        fill(this.#groups, notice("bad", error.message), button("Try again", { onclick: () => this.load() }));
    }
  }

  focus() {
    (this.#groups.querySelector('[tabindex="0"]') ?? this.#filter.input).focus();
  }

  /** The list is one stop for Tab, and the arrows move within it. */
  mark(name) {
    this.#current = name;
    const entries = this.#entries();
    const stop = entries.find((entry) => entry.title === name) ?? entries[0];
    for (const entry of entries) {
      entry.ariaCurrent = entry.title === name ? "true" : null;
      entry.tabIndex = entry === stop ? 0 : -1;
    }
  }

  #entries() {
    return [...this.#groups.querySelectorAll("li > button")];
  }

  #render() {
    if (!this.known) return;
    const fits = finding(this.#filter.input.value);
    const chosen = this.known.files.filter(({ name }) => fits(name));
    const entry = ({ name }) =>
      h("li", null, h("button", { type: "button", title: name, onclick: () => this.#onOpen(name) }, label(name)));
    const groups = [...Map.groupBy(chosen, ({ group }) => group)].map(([group, members]) => [
      h("h2", null, group),
      h("ul", null, members.slice(0, MOST_SHOWN).map(entry)),
      members.length > MOST_SHOWN &&
        h("p", { class: "hint" }, `${members.length - MOST_SHOWN} more. Filter to find them.`),
    ]);
    const nothing = this.known.files.length ? "No file matches." : "There are no text files yet.";
    const gaps =
      !this.known.is_complete && h("p", { class: "hint" }, "Some folders are too large to list, or cannot be read.");
    fill(this.#groups, groups, !chosen.length && h("p", { class: "hint" }, nothing), gaps);
    this.mark(this.#current);
  }
}
