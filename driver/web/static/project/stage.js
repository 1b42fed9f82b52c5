// Scales a page to the room that there is.

import { h } from "../lib/dom.js";

const LARGEST = 2;
// Below this scale, a page scrolls rather than fit the height, and is stacked if its project says so.
const LEGIBLE = 0.65;
const NARROWEST_COLUMN = 336;
const MARGINS = 24;

export class Stage {
  holder = h("div", { class: "holder" });
  node = h("div", { class: "stage" }, this.holder);
  #surface;
  // In the next frame, since fitting may itself change a size.
  #observer = new ResizeObserver(() => requestAnimationFrame(() => this.fit(this.#surface)));

  fit(surface) {
    if (!this.#surface)
      for (const node of [this.node, surface.node]) this.#observer.observe(node, { box: "border-box" });
    this.#surface = surface;
    const { node, size, project } = surface;
    const room = { width: this.node.offsetWidth, height: this.node.offsetHeight };
    const isStacked = project.attributes.narrow === "stack" && room.width / size.width < LEGIBLE;
    node.classList.toggle("stacked", isStacked);
    let scale;
    if (isStacked) {
      // What a container holds has fixed places, so it cannot be narrowed as the others can.
      const containers = node.querySelectorAll(":scope > [data-type=container]");
      const widths = Array.from(containers, ({ style }) => parseFloat(style.width));
      const column = Math.max(NARROWEST_COLUMN, ...widths) + MARGINS;
      node.style.setProperty("--column", `${column}px`);
      scale = Math.min(room.width / column, 1.25);
    } else {
      const down = room.height / size.height;
      scale = Math.min(room.width / size.width, LARGEST, down < LEGIBLE ? 1 : down);
    }
    node.style.scale = scale;
    this.holder.style.width = `${Math.floor(node.offsetWidth * scale)}px`;
    this.holder.style.height = `${Math.floor(node.offsetHeight * scale)}px`;
  }
}
