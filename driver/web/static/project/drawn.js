// One object on the page: its box, its widget, and what the driver last said of it.

import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { siteTime } from "../lib/format.js";
import { defaultsOf, isBound } from "./types.js";
import { isTrue, numberOf, positionOf } from "./values.js";
import { widgetOf } from "./widgets/index.js";

const BLINKS = { true: "slow", 1: "slow", slow: "slow", fast: "fast" };

export class Drawn {
  /** From the feed: {attributes, value, stale, problem}. Undefined until it has spoken. */
  live;
  parent;
  attributes = {};
  #leaving = new AbortController();
  #shown;

  /** `owner` is {name, revision, editing, signal, page, go(pageId), openAssistant()}. */
  constructor(node, owner) {
    this.node = node;
    this.element = h("div", { class: "object", "data-key": node.key, "data-type": node.type });
    const drawn = this;
    // A command that outlives its object, as behind a question, must not reach the next to have this key.
    const { revision } = owner;
    let signal;
    const context = {
      editing: owner.editing,
      get node() { return drawn.node; },
      get signal() { return (signal ??= AbortSignal.any([owner.signal, drawn.#leaving.signal])); },
      get address() {
        return { project: owner.name, revision: owner.editing ? owner.revision : revision, key: node.key };
      },
      get page() { return owner.page; },
      /** Whether the value may no longer be true. */
      get isStale() { return Boolean(drawn.live?.stale); },
      /** Of the object's own `datapoint`, the only one that it may read. Null if there is none. */
      value: () => this.live?.value ?? null,
      command: async (value) => owner.editing || api.post("/project/command", { ...context.address, value }),
      go: owner.go,
      openAssistant: owner.openAssistant,
    };
    this.widget = widgetOf(node.type)(this.element, context);
  }

  get isVisible() {
    return isTrue(this.attributes.visible) && (this.parent?.isVisible ?? true);
  }

  /** Does nothing unless something differs. Its container must be drawn first. */
  draw() {
    const { type, attributes: written } = this.node;
    const attributes = { ...defaultsOf(type), ...written };
    for (const [name, text] of Object.entries(written)) if (isBound(type, name, text)) attributes[name] = null;
    Object.assign(attributes, this.live?.attributes);
    if (this.parent && !isTrue(this.parent.attributes.enabled)) attributes.enabled = "false";
    const shown = JSON.stringify([attributes, this.live]);
    if (shown === this.#shown) return;
    this.#shown = shown;
    this.attributes = attributes;
    this.#place();
    try {
      this.widget.update(attributes);
    } catch (error) {
      reportError(error); // the rest of the page is still of use
    }
  }

  #place() {
    const { element, attributes, live } = this;
    const usual = defaultsOf(this.node.type);
    const { x, y } = positionOf(attributes.pos);
    const size = (side) => `${Math.max(0, numberOf(attributes[side], usual[side]))}px`;
    const [opacity, rotation] = [numberOf(attributes.opacity, 1), numberOf(attributes.rotation, 0)];
    Object.assign(element.style, {
      left: `${x}px`,
      top: `${y}px`,
      width: size("width"),
      height: size("height"),
      opacity: opacity === 1 ? "" : opacity,
      rotate: rotation ? `${rotation}deg` : "",
    });
    element.classList.toggle("concealed", !isTrue(attributes.visible));
    element.classList.toggle("stale", Boolean(live?.stale));
    element.classList.toggle("faulty", Boolean(live?.problem));
    for (const pace of ["slow", "fast"]) element.classList.toggle(`blink-${pace}`, BLINKS[attributes.blink] === pace);
    const note = live?.problem ?? (live?.stale && `Out of date: the connection was lost on ${siteTime(live.stale)}`);
    if (note) element.title = note;
    else element.removeAttribute("title");
  }

  remove() {
    this.#leaving.abort();
    this.element.remove();
  }
}
