// The live list of datapoints.

import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { liveList } from "./list.js";
import { flash, reading, staleBadge } from "./parts.js";
import { onPins, pinned, togglePin } from "./pins.js";

function draw(node, row, earlier) {
  if (!earlier) {
    const isPinned = pinned().includes(row.name);
    const onclick = (event) => {
      event.preventDefault();
      togglePin(row.name);
    };
    const title = isPinned ? "Unpin" : "Pin to the watch list";
    const pin = h("span", { class: isPinned ? "pin on" : "pin", title, "aria-hidden": true, onclick }, icon("star"));
    const told = h("span", { class: "unseen" }, isPinned && "pinned");
    fill(node, pin, h("span", { class: "what" }), h("span", { class: "now" }), told);
  }
  const [, what, now] = node.children;
  const name = h("span", { class: "mono" }, row.name);
  const under = [row.label && name, row.label && row.room && " · ", row.room];
  fill(what, h("span", { class: "title" }, row.label || name), h("span", { class: "hint" }, under));
  fill(now, row.stale && staleBadge(row.stale), h("span", { class: "value" }, reading(row)));
  now.classList.toggle("stale", Boolean(row.stale));
  if (earlier && earlier.value !== row.value) flash(now.lastChild);
}

export function pointList(options) {
  const keys = { p: (row) => togglePin(row.name) };
  const list = liveList({ feed: "datapoints", label: "Datapoints", draw, keys, ...options });
  onPins(list.redraw, options.signal);
  return list;
}
