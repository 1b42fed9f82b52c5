// A profile's tools. In the file, nothing means every bundle and "none" means none.

import { h } from "../lib/dom.js";
import { idOf, tick, withProblem } from "./fields.js";

const SURFACES = { manager: "Manager", client: "Client", ioserver: "I/O Server" };
const MODES = { all: "All", some: "Some", none: "None" };

export const surfacesOf = (item) => Object.keys(SURFACES).filter((surface) => item.isOn(surface));
export const surfaceName = (surface) => SURFACES[surface];

const named = (item) =>
  item
    .value("tools")
    .toLowerCase()
    .match(/[^,\s]+/g) ?? [];

const usable = ({ item, draft }) =>
  draft.state.forms.bundles.filter((bundle) => surfacesOf(item).some((surface) => bundle.surfaces.includes(surface)));

function select(editor, ids) {
  const kept = usable(editor)
    .map((bundle) => bundle.id)
    .filter((id) => ids.includes(id));
  editor.item.set("tools", kept.join(", ") || "none");
}

/** After a surface is turned off. A selection that has not been touched stays as it is in the file. */
export function dropUnusable(editor) {
  if (editor.item.changes.tools) select(editor, named(editor.item));
}

export function bundles(editor, { label }) {
  const { item } = editor;
  const [offered, chosen] = [usable(editor), named(item)];
  const isNone = String(chosen) === "none";
  const mode = !chosen.length ? "all" : isNone && !item.ui.picking ? "none" : "some";
  const choose = ({ target: { value } }) => {
    if (mode === "some") item.ui.picked = chosen;
    item.ui.picking = value === "some";
    if (value === "some") select(editor, item.ui.picked ?? []);
    else item.set("tools", value === "none" ? "none" : "");
    editor.redraw();
  };
  const radios = Object.entries(MODES).map(([value, words]) => {
    const id = value === mode ? idOf("tools") : `${idOf("tools")}-${value}`;
    const onchange = (event) => (choose(event), document.getElementById(idOf("tools")).focus());
    return h(
      "label",
      { class: "choice" },
      h("input", { type: "radio", name: "tools", id, value, checked: value === mode, onchange }),
      words,
    );
  });
  const boxes = offered.map(({ id, purpose, surfaces }) => {
    const onchange = ({ target }) => {
      item.ui.picking = true;
      select(editor, target.checked ? [...chosen, id] : chosen.filter((other) => other !== id));
      editor.redraw();
    };
    const on = surfacesOf(item).filter((surface) => surfaces.includes(surface));
    const only = on.length < surfacesOf(item).length ? ` (${on.map(surfaceName).join(" and ")} only)` : "";
    return tick({ id: `bundle-${id}`, checked: chosen.includes(id), onchange }, h("code", null, id), purpose + only);
  });
  const hint = !offered.length
    ? "Enable the profile for something, and the bundles that it can use appear here."
    : {
        all: `The model has all ${offered.length} bundles that fit here. A small model does better with few.`,
        some: "These are the bundles that fit where the profile is enabled.",
        none: "The model has no tools, and answers from the conversation alone.",
      }[mode];
  const group = h(
    "fieldset",
    { class: "wide" },
    h("legend", null, label),
    h("div", { class: "row modes" }, radios),
    h("p", { class: "hint" }, hint),
    mode === "some" && h("div", { class: "fields bundles" }, boxes),
  );
  return withProblem(editor, "tools", group, group.querySelector(":checked"));
}
