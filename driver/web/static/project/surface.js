// Draws one page of a project, for the client page and for the editor.

import { events } from "../lib/api.js";
import { h, stylesheet } from "../lib/dom.js";
import { arrange } from "../lib/keyed.js";
import { scope } from "../lib/lifetimes.js";
import { watch } from "../lib/live.js";
import { Drawn } from "./drawn.js";
import { defaultsOf } from "./types.js";
import { numberOf } from "./values.js";

await stylesheet(import.meta.resolve("./surface.css"));

const RETRY = 5000;
const GEOMETRY = ["pos", "width", "height"];

export class Surface {
  /** The page's element, at the project's own size. It stays the same from page to page. */
  node = h("div", { class: "surface", role: "region", tabindex: -1 });
  /** The Node of the page on show, or null if the project has none. */
  page = null;
  #drawn = new Map(); // by key, containers before what they hold
  #owner; #onPage; #renew; #watched; #heard;

  /** `onPage(page)` hears that a button has gone to another page. */
  constructor(root, { name, project, revision, editing = false, signal, onAssistant, onPage, page }) {
    Object.assign(this, { name, project, revision });
    signal ??= new AbortController().signal;
    this.#onPage = onPage;
    this.#renew = scope(signal);
    this.#owner = { name, revision, editing, signal, go: (id) => this.#go(id), openAssistant: () => onAssistant?.() };
    this.node.inert = editing;
    this.node.classList.toggle("editing", editing);
    for (const type of ["online", "offline"]) {
      events.addEventListener(type, () => this.node.classList.toggle("offline", type === "offline"), { signal });
    }
    root.append(this.node);
    this.show(page);
  }

  get pages() {
    return this.project.children.filter(({ type }) => type === "page");
  }

  /** In pixels, before scaling. */
  get size() {
    const side = (name) => Math.max(1, numberOf(this.project.attributes[name], Number(defaultsOf("project")[name])));
    return { width: side("width"), height: side("height") };
  }

  /** Takes a page's id, its key or its Node. Without one that exists, it shows the first. */
  show(wanted) {
    this.#draw(this.#find(wanted) ?? this.pages[0] ?? null);
  }

  update(project, revision = this.revision) {
    // Keys mean nothing in another revision of the file, but a draft's last.
    const isAnother = revision !== this.revision && !this.#owner.editing;
    const { page } = this;
    if (isAnother) this.#draw(null);
    Object.assign(this, { project, revision });
    this.#owner.revision = revision;
    this.show(isAnother ? page?.attributes.id : page);
  }

  elementOf(key) {
    return key === this.page?.key ? this.node : this.#drawn.get(key)?.element;
  }

  /** `attributes` are the effective ones, and `problem` is what the driver finds wrong with its bindings. */
  widgets() {
    return Array.from(this.#drawn.values(), ({ node, widget, isVisible, attributes, live }) =>
      ({ node, widget, isVisible, attributes, problem: live?.problem }));
  }

  /** Waits for the values and pictures, which may never come. */
  async settled() {
    for (let heard; heard !== this.#heard; ) await (heard = this.#heard);
    await Promise.allSettled(this.widgets().map(({ widget }) => widget.settled?.()));
  }

  #find(wanted) {
    const { pages } = this;
    const byId = typeof wanted === "string" && pages.find((page) => page.attributes.id === wanted);
    return byId || pages.find((page) => page.key === (wanted?.key ?? wanted));
  }

  #go(id) {
    const page = this.pages.find((each) => each.attributes.id === id);
    if (!page) throw new Error(`This project has no page “${id ?? ""}”.`);
    this.#draw(page);
    this.node.focus({ preventScroll: true });
    this.#onPage?.(page);
  }

  #draw(page) {
    this.page = this.#owner.page = page;
    const { width, height } = this.size;
    Object.assign(this.node.style, { width: `${width}px`, height: `${height}px` });
    // Setting it restyles every object, even if it is as it was.
    const language = this.project.attributes.language || document.documentElement.lang;
    if (this.node.lang !== language) this.node.lang = language;
    this.node.ariaLabel = page?.attributes.title || page?.attributes.id || "Page";
    const earlier = this.#drawn;
    this.#drawn = new Map();
    const places = [];
    this.#build(page?.children ?? [], null, earlier, places);
    for (const gone of earlier.values()) gone.remove();
    for (const [holder, elements] of places) arrange(holder, elements);
    for (const drawn of this.#drawn.values()) drawn.draw();
    this.#watch();
  }

  #build(nodes, parent, earlier, places) {
    const elements = [];
    places.push([parent?.widget.inside ?? this.node, elements]);
    for (const node of nodes) {
      let drawn = earlier.get(node.key);
      if (drawn?.node.type === node.type) earlier.delete(node.key);
      else drawn = new Drawn(node, this.#owner);
      Object.assign(drawn, { node, parent });
      this.#drawn.set(node.key, drawn);
      elements.push(drawn.element);
      if (drawn.widget.inside) this.#build(node.children, drawn, earlier, places);
    }
  }

  /** The driver works the bindings out, so it is asked anew when they may have changed. Moving things changes none. */
  #watch() {
    const { name: project, revision, page } = this;
    const telling = ([name, text]) => !GEOMETRY.includes(name) || text.startsWith("=");
    const written = [...this.#drawn].map(([key, { node }]) => [key, Object.entries(node.attributes).filter(telling)]);
    const watched = JSON.stringify([revision, page?.key, written]);
    if (watched === this.#watched) return;
    this.#watched = watched;
    const signal = this.#renew();
    if (!page) return;
    this.node.classList.add("waiting");
    this.#heard = new Promise((resolve) => {
      signal.addEventListener("abort", resolve);
      const hear = (item) => {
        this.node.classList.remove("waiting");
        this.node.classList.toggle("cut-off", !item);
        if (item) this.#hear(item);
        else {
          this.#watched = null; // so the next update asks again
          setTimeout(() => signal.aborted || this.#watch(), RETRY);
        }
        resolve();
      };
      const given = { project, revision, key: page.key };
      watch("project_values", given, { signal, onData: hear, onError: () => hear(null) });
    });
  }

  #hear({ whole, objects }) {
    const changed = new Set();
    for (const [key, drawn] of this.#drawn) {
      const isTold = whole || key in objects;
      if (isTold) drawn.live = objects[key];
      if (!isTold && !changed.has(drawn.parent)) continue;
      changed.add(drawn);
      drawn.draw();
    }
  }
}
