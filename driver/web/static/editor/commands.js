// What can be done to the selection, whether by pointer, key or button.

import { count } from "../lib/format.js";
import { announce } from "../lib/ui.js";
import { positionOf } from "../project/values.js";
import { isContainer, labelOf, startingAttributes } from "./catalog.js";
import { asPos, snapped } from "./geometry.js";
import { unusedId } from "./tree.js";

const APART = 20;
const HEADING = 40;
let steps = 0;

/** For edits that follow one another and are undone as one. */
export const newStep = () => `${Date.now()}.${++steps}`;

export const originOf = (node) => positionOf(node.attributes.pos);

/** A drag must not overwrite a binding. */
export const isFree = (node, name) => !node.attributes[name]?.startsWith("=");

export function movedBy(node, x, y) {
  const origin = originOf(node);
  return { op: "set", key: node.key, attributes: { pos: asPos({ x: origin.x + x, y: origin.y + y }) } };
}

/** Puts an object into `home`, a page or a container, at a point of the page. */
export function rehoused(key, point, home, grid) {
  const [x, y] = ["x", "y"].map((axis) => snapped(point[axis] - home.box[axis], grid));
  return [
    { op: "move", key, parent: home.key },
    { op: "set", key, attributes: { pos: asPos({ x, y }) } },
  ];
}

export class Commands {
  #draft;
  #canvas;
  #run = { keys: "", step: "" };

  constructor(draft, canvas) {
    this.#draft = draft;
    this.#canvas = canvas;
  }

  /** Into the selected container, or beside the selected object, or else on the page. */
  async add(type) {
    const [draft, canvas] = [this.#draft, this.#canvas];
    const chosen = draft.outermost[0];
    const parent = !chosen ? draft.nodeOf(draft.page) : isContainer(chosen) ? chosen : draft.parentOf(chosen.key);
    const corner = parent.key === draft.page ? canvas.seen : { x: 0, y: parent.attributes.label ? HEADING : 0 };
    const taken = new Set(parent.children.map((node) => node.attributes.pos));
    const at = (offset) => asPos({ x: snapped(corner.x, APART) + offset, y: snapped(corner.y, APART) + offset });
    let offset = APART;
    while (taken.has(at(offset))) offset += APART;
    const attributes = { id: unusedId(draft.index, type), pos: at(offset), ...startingAttributes(type) };
    const keys = await draft.edit([{ op: "add", parent: parent.key, type, attributes }]);
    if (keys) this.#choose(keys, `Added ${attributes.id}`);
  }

  /** Presses in a row on the same objects are one step. */
  nudge(x, y, resizes) {
    const nodes = this.#draft.outermost;
    const [name, change] = x ? ["width", x] : ["height", y];
    const sizeOf = (node) => Math.max(1, this.#canvas.sizeOf(node.key)[name] + change);
    const resized = (node) => ({ op: "set", key: node.key, attributes: { [name]: `${sizeOf(node)}` } });
    const free = nodes.filter((node) => isFree(node, resizes ? name : "pos"));
    const keys = `${resizes && name} ${free.map((node) => node.key)}`;
    if (this.#run.keys !== keys) this.#run = { keys, step: newStep() };
    const edits = free.map(resizes ? resized : (node) => movedBy(node, x, y));
    this.#draft.edit(edits, this.#run.step);
    if (edits.length) announce(Object.entries(edits[0].attributes).flat().join(" "));
    this.#canvas.reveal();
  }

  async duplicate() {
    const [draft, step] = [this.#draft, newStep()];
    const keys = await draft.edit(
      draft.outermost.map(({ key }) => ({ op: "copy", key })),
      step,
    );
    if (!keys?.length) return;
    const copies = keys.map(draft.nodeOf).filter((node) => node && isFree(node, "pos"));
    draft.edit(
      copies.map((node) => movedBy(node, APART, APART)),
      step,
    );
    this.#choose(keys, `Duplicated ${count(keys.length, "object")}`);
  }

  async remove() {
    const nodes = this.#draft.outermost;
    const what = nodes.length === 1 ? labelOf(nodes[0]) : count(nodes.length, "object");
    if (nodes.length && (await this.#draft.edit(nodes.map(({ key }) => ({ op: "remove", key })))))
      announce(`Deleted ${what}`);
  }

  /** By one place, or with `wholly` as far as they go. They keep their order among themselves. */
  async restack(direction, wholly) {
    const [draft, edits] = [this.#draft, []];
    while (draft.isUnderWay) await draft.until(() => !draft.isUnderWay);
    for (const [parent, nodes] of Map.groupBy(draft.outermost, ({ key }) => draft.parentOf(key))) {
      let furthest = direction > 0 ? parent.children.length - 1 : 0;
      for (const node of direction > 0 ? nodes.toReversed() : nodes) {
        const from = parent.children.indexOf(node);
        const index = wholly || from === furthest ? furthest : from + direction;
        if (index !== from) edits.push({ op: "move", key: node.key, parent: parent.key, index });
        furthest = index - direction;
      }
    }
    draft.edit(edits);
    announce(edits.length ? `Moved ${direction > 0 ? "forward" : "back"}` : "It goes no further");
  }

  moveInto(key) {
    const draft = this.#draft;
    const nodes = draft.outermost.filter((node) => draft.parentOf(node.key).key !== key);
    const box = this.#canvas.measure()(key);
    const edits = nodes.flatMap((node) => {
      const { x, y } = originOf(node);
      const isLost = box && isFree(node, "pos") && (x >= box.width || y >= box.height);
      const move = { op: "move", key: node.key, parent: key };
      return isLost ? [move, movedBy(node, APART - x, APART - y)] : [move];
    });
    draft.edit(edits);
  }

  selectAll() {
    const draft = this.#draft;
    const parent = draft.parentOf(draft.selection[0]) ?? draft.nodeOf(draft.page);
    this.#choose(
      parent.children.map((node) => node.key),
      `Selected ${count(parent.children.length, "object")}`,
    );
  }

  selectParent() {
    const parent = this.#draft.parentOf(this.#draft.selection[0]);
    if (parent && parent.key !== this.#draft.page) this.#choose([parent.key], labelOf(parent));
    else this.#choose([], "Nothing is selected");
  }

  #choose(keys, said) {
    this.#draft.select(keys);
    this.#canvas.reveal();
    announce(said);
  }
}
