// The page on show, under a zoom, with the marks of selection over it.

import { h } from "../lib/dom.js";
import { Keyed } from "../lib/keyed.js";
import { onResize } from "../lib/lifetimes.js";
import { onDevice } from "../lib/storage.js";
import { Surface } from "../project/surface.js";
import { holds, measure, place, shared } from "./geometry.js";
import { within } from "./tree.js";

const STEPS = [0.1, 0.25, 0.33, 0.5, 0.67, 0.75, 1, 1.25, 1.5, 2, 3, 4];
const EDGES = ["n", "e", "s", "w", "nw", "ne", "se", "sw"];
const GLOW = 2500;
const MOST_GLOWING = 200;
const GRID = 10;

export class Canvas {
  zoom = 1;
  isFitted = true;
  snaps = onDevice.read("editor.snaps") ?? true;
  onZoom = () => {};
  #paper = h("div", { class: "paper" });
  #marks = h("div", { class: "marks" });
  #handles = h(
    "div",
    { class: "handles", hidden: true },
    EDGES.map((edge) => h("i", { "data-edge": edge })),
  );
  overlay = h("div", { class: "overlay" }, this.#marks, this.#handles);
  #sheet = h("div", { class: "sheet", "aria-hidden": true }, this.#paper, this.overlay);
  node = h("div", { class: "stage", tabindex: 0, role: "application", "aria-label": "Canvas" }, this.#sheet);
  #frames = new Keyed(this.#marks, () => {
    const node = h("div", { class: "chosen" });
    return { node, update: ({ box }) => place(node, box, this.zoom) };
  });
  #draft;
  #surface;

  constructor(draft, signal) {
    const {
      project,
      page,
      open: { name, revision },
    } = draft;
    this.#draft = draft;
    this.#surface = new Surface(this.#paper, { name, project, revision, page: { key: page }, editing: true, signal });
    onResize([this.node], signal, () => this.draw(), { box: "border-box" });
    draft.on("change preview", () => this.draw(), signal);
    draft.on("foreign", ({ detail }) => this.#glow(detail.keys), signal);
    const onWheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoomTo(this.zoom * 2 ** (-Math.max(-50, Math.min(event.deltaY, 50)) / 200), event);
    };
    this.node.addEventListener("wheel", onWheel, { passive: false });
  }

  get grid() {
    return this.snaps ? GRID : 1;
  }

  get pageBox() {
    return { x: 0, y: 0, ...this.#surface.size };
  }

  /** The part of the page that is in view. */
  get seen() {
    const { x, y, width, height } = this.node.getBoundingClientRect();
    const view = { ...this.pointOf({ clientX: x, clientY: y }), width: width / this.zoom, height: height / this.zoom };
    return shared(view, this.pageBox) ?? this.pageBox;
  }

  /** A function from key to box, good until the next drawing. */
  measure() {
    const boxOf = measure(this.#surface);
    return (key) => (key === this.#draft.page ? this.pageBox : boxOf(key));
  }

  /** Before any rotation. */
  sizeOf(key) {
    const element = this.#surface.elementOf(key);
    return { width: element?.offsetWidth ?? 0, height: element?.offsetHeight ?? 0 };
  }

  pointOf({ clientX, clientY }) {
    const { x, y } = this.#sheet.getBoundingClientRect();
    return { x: (clientX - x) / this.zoom, y: (clientY - y) / this.zoom };
  }

  /** The keys of the objects under a point, the front one first. */
  objectsAt(point) {
    return this.boxes()
      .filter(({ box }) => holds(box, point))
      .map(({ key }) => key)
      .reverse();
  }

  boxes() {
    const boxOf = this.measure();
    const nodes = [...within(this.#draft.nodeOf(this.#draft.page))];
    return nodes.map(({ key }) => ({ key, box: boxOf(key) })).filter(({ box }) => box);
  }

  draw() {
    const { project, page, open, selection } = this.#draft;
    if (!page) return;
    const isDrawn = project === this.#surface.project && open.revision === this.#surface.revision;
    if (!isDrawn) this.#surface.update(project, open.revision);
    if (page !== this.#surface.page?.key) this.#surface.show({ key: page });
    this.#scale();
    const boxOf = this.measure();
    const frames = selection.map((key) => ({ key, box: boxOf(key) })).filter(({ box }) => box);
    this.#frames.show(frames);
    this.#handles.hidden = frames.length !== 1;
    if (frames.length === 1) place(this.#handles, frames[0].box, this.zoom);
  }

  shiftMarks(x, y) {
    this.#marks.style.translate = `${x * this.zoom}px ${y * this.zoom}px`;
  }

  reveal() {
    this.#marks.lastChild?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  fit() {
    this.isFitted = true;
    this.draw();
  }

  step(direction) {
    const further = STEPS.filter((step) => (step - this.zoom) * direction > 0.01);
    this.zoomTo(further.at(direction > 0 ? 0 : -1) ?? this.zoom);
  }

  /** What is at `anchor`, or else in the middle of the view, stays there. */
  zoomTo(zoom, anchor) {
    const { x, y, width, height } = this.node.getBoundingClientRect();
    anchor ??= { clientX: x + width / 2, clientY: y + height / 2 };
    const before = this.pointOf(anchor);
    [this.zoom, this.isFitted] = [Math.max(STEPS[0], Math.min(zoom, STEPS.at(-1))), false];
    this.draw();
    const after = this.pointOf(anchor);
    this.node.scrollBy((before.x - after.x) * this.zoom, (before.y - after.y) * this.zoom);
  }

  toggleSnapping() {
    this.snaps = !this.snaps;
    onDevice.write("editor.snaps", this.snaps);
    this.draw();
  }

  #scale() {
    const { width, height } = this.pageBox;
    const margins = 2 * parseFloat(getComputedStyle(this.node).paddingLeft) + 2;
    const fitting = Math.min((this.node.offsetWidth - margins) / width, (this.node.offsetHeight - margins) / height, 1);
    if (this.isFitted) this.zoom = Math.max(fitting, 0.02);
    this.#paper.style.scale = this.zoom;
    Object.assign(this.#paper.style, { width: `${width}px`, height: `${height}px` });
    Object.assign(this.#sheet.style, { width: `${width * this.zoom}px`, height: `${height * this.zoom}px` });
    this.overlay.style.setProperty("--grid", `${GRID * this.zoom}px`);
    this.overlay.classList.toggle("gridded", this.snaps && this.zoom >= 0.5);
    this.onZoom();
  }

  #glow(keys) {
    if (!this.#draft.page) return;
    const boxes = keys.map(measure(this.#surface)).filter(Boolean).slice(0, MOST_GLOWING);
    const glows = boxes.map((box) => place(h("div", { class: "glow" }), box, this.zoom));
    this.overlay.append(...glows);
    setTimeout(() => glows.forEach((glow) => glow.remove()), GLOW);
  }
}
