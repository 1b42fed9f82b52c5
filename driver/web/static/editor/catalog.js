// The object types, as the editor names and offers them.

import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { dialog } from "../lib/ui.js";
import { objects } from "../project/types.js";

const TYPES = new Map(Object.entries(objects.types));
const ICONS = new Map(
  Object.entries({
    container: "layout",
    text: "text",
    button: "press",
    switch: "toggle",
    slider: "settings",
    image: "picture",
    camera: "camera",
    table: "list",
    datalogger: "chart",
    timeline: "pulse",
  }),
);

export const isKnown = (type) => TYPES.has(type);
export const isContainer = (node) => TYPES.get(node.type)?.holds ?? false;
export const attributesOf = (type) => TYPES.get(type)?.attributes ?? objects.common;
export const iconOf = (type) => ICONS.get(type) ?? "code";
export const titled = (word) => word[0].toUpperCase() + word.slice(1);

export function labelOf({ type, attributes: { title, label, text, id, datapoint } }) {
  const words = [title, label, text].find((each) => each?.trim() && !each.startsWith("="));
  return (words || id || datapoint || titled(type)).slice(0, 100);
}

export function startingAttributes(type) {
  const { width, height, palette } = TYPES.get(type);
  return { width: `${width}`, height: `${height}`, ...palette };
}

export function showPalette(onChoice) {
  const offered = [...TYPES].filter(([, { width }]) => width);
  const card = ([type, { meaning }], at) =>
    h(
      "button",
      { type: "button", autofocus: at === 0, onclick: () => (node.close(), onChoice(type)) },
      icon(iconOf(type)),
      h("strong", null, titled(type)),
      h("span", { class: "hint" }, meaning.split(". ")[0]),
    );
  const node = dialog("Add an object", h("div", { class: "editor-palette" }, offered.map(card)), {
    style: { "--width": "44rem" },
  });
}
