// Scales a page to the room that there is.

import { h } from "../lib/dom.js";

const LARGEST = 2;
// Rather than be fitted to the height below this scale, a page fills the width and scrolls.
const LEGIBLE = 0.75;

export class Stage {
  holder = h("div", { class: "holder" });
  node = h("div", { class: "stage" }, this.holder);
  #surface;

  constructor() {
    new ResizeObserver(() => this.#surface && this.fit(this.#surface)).observe(this.node, { box: "border-box" });
  }

  fit(surface) {
    this.#surface = surface;
    const { width, height } = surface.size;
    const [across, down] = [this.node.offsetWidth / width, this.node.offsetHeight / height];
    const scale = Math.min(across, LARGEST, down < LEGIBLE ? 1 : down);
    surface.node.style.scale = scale;
    this.holder.style.width = `${Math.floor(width * scale)}px`;
    this.holder.style.height = `${Math.floor(height * scale)}px`;
  }
}
