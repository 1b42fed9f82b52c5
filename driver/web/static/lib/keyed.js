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

/** Moves only what is out of place, since moving an element loses its focus and scrolling. */
export function arrange(holder, elements) {
  let next = holder.firstChild;
  for (const element of elements) {
    if (element === next) next = next.nextSibling;
    else holder.insertBefore(element, next);
  }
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
    for (const item of items) views.get(item.key).update?.(item);
    arrange(this.#parent, Array.from(views.values(), ({ node }) => node));
    if (focused !== document.activeElement && this.#parent.contains(focused)) focused.focus({ preventScroll: true });
  }
}
