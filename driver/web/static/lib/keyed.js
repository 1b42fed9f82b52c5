// Changes to what is on the page that leave focus, selections and open details alone.
import { fill } from "./dom.js";

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Leaves the node alone unless `data` is new, so that selected text and focus stay. */
export function refill(node, data, build) {
  const text = JSON.stringify(data);
  if (node.shown !== text) fill(node, build(data));
  node.shown = text;
}

/** Keeps a parent's children in step with items that have a `key`. `build(item)` returns `{ node, update(item) }`. */
export class Keyed {
  #views = new Map();
  #parent; #build;

  constructor(parent, build) {
    this.#parent = parent;
    this.#build = build;
  }

  show(items) {
    const focused = document.activeElement;
    const views = new Map(items.map((item) => [item.key, this.#views.get(item.key) ?? this.#build(item)]));
    for (const [key, { node }] of this.#views) if (!views.has(key)) node.remove();
    this.#views = views;
    let next = this.#parent.firstChild;
    for (const item of items) {
      const view = views.get(item.key);
      view.update?.(item);
      if (view.node === next) next = next.nextSibling;
      else this.#parent.insertBefore(view.node, next);
    }
    if (focused !== document.activeElement && this.#parent.contains(focused)) focused.focus({ preventScroll: true });
  }
}
