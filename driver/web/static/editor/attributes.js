// The attributes of what is selected, or else of the page and the project.

import { fill, h, newId } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { refill } from "../lib/keyed.js";
import { scope } from "../lib/lifetimes.js";
import { iconButton, notice, optionsOf } from "../lib/ui.js";
import { attributesOf, isContainer, isKnown, labelOf, titled } from "./catalog.js";
import { attributeField } from "./fields.js";
import { within } from "./tree.js";

const PLACE = ["pos", "width", "height"];
const EFFECTS = ["visible", "enabled", "opacity", "rotation", "blink"];

export function attributePanel(draft, commands, signal) {
  const panel = h("section", { class: "attributes", "aria-label": "Attributes" });
  const isTyping = () => panel.querySelector("[data-typed]") !== null;
  const meaning = h("p", { class: "hint meaning", "aria-hidden": true });
  const binding = new Set();
  const renew = scope(signal);
  let [shape, fields, building] = [null, [], null];

  /** A list of {name, about, isBound, hasLines}, for what these objects have in common. */
  function listed(nodes) {
    const types = [...new Set(nodes.map((node) => node.type))].map(attributesOf);
    const known = Object.entries(types[0]).filter(([name, { kind }]) =>
      types.every((type) => type[name]?.kind === kind),
    );
    const unknown =
      nodes.length === 1 ? Object.keys(nodes[0].attributes).filter((name) => !Object.hasOwn(types[0], name)) : [];
    return [...known, ...unknown.map((name) => [name, { kind: "unknown" }])].map(([name, about]) => {
      const some = (test) => nodes.some(({ attributes }) => test(attributes[name] ?? ""));
      const isBound = ["boolean", "choice", "position"].includes(about.kind) && some((text) => text.startsWith("="));
      // A one-line box would drop the line breaks.
      return {
        name,
        about,
        isBound: isBound || binding.has(name),
        hasLines: name === "text" || some((text) => text.includes("\n")),
      };
    });
  }

  function build(keys, { name, about, ...how }) {
    const textFor = (key, value) => (value?.call ? value(draft.nodeOf(key)?.attributes[name]) : value);
    const edit = draft.editLater();
    const put = (value) => edit(keys.map((key) => ({ op: "set", key, attributes: { [name]: textFor(key, value) } })));
    function onBind() {
      binding.add(name);
      draw();
      const input = panel.querySelector(`[data-name="${name}"] input`);
      input.focus();
      input.value = "=";
      input.dispatchEvent(new Event("input"));
    }
    const { node, update } = attributeField(name, about, put, { draft, signal: building, onBind, ...how });
    fields.push(() => update(keys.map((key) => draft.nodeOf(key)?.attributes[name])));
    return node;
  }

  /** Another container for the selection, for those who do not drag. */
  function homeField() {
    const select = h("select", { id: newId(), onchange: () => commands.moveInto(select.value) });
    fields.push(() => {
      const chosen = new Set(draft.selection);
      const isOutside = (node) => ![node, ...draft.ancestorsOf(node.key)].some(({ key }) => chosen.has(key));
      const containers = draft.page ? [...within(draft.nodeOf(draft.page))].filter(isContainer).filter(isOutside) : [];
      const pages = draft.project.children.filter(isContainer);
      const options = [
        ...pages.map((page) => [page.key, `Page: ${labelOf(page)}`]),
        ...containers.map((node) => [node.key, labelOf(node)]),
      ];
      refill(select, options, optionsOf);
      const parents = new Set(draft.selection.map((key) => draft.parentOf(key).key));
      select.value = parents.size === 1 ? [...parents][0] : "";
    });
    return h("div", { class: "attribute" }, h("label", { for: select.id }, "inside"), h("div", null, select));
  }

  function ofObjects({ keys, attributes, type }) {
    const among = (test) => attributes.filter(test).map((each) => build(keys, each));
    const isUnknown = ({ about }) => about.kind === "unknown";
    const isIn = (names) => (each) => names.includes(each.name) && !isUnknown(each);
    const tools = [
      iconButton("Bring forward", "forward", { onclick: (event) => commands.restack(1, event.shiftKey) }),
      iconButton("Send backward", "backward", { onclick: (event) => commands.restack(-1, event.shiftKey) }),
      iconButton("Duplicate", "copy", { onclick: () => commands.duplicate() }),
      iconButton("Delete", "trash", { onclick: () => commands.remove() }),
    ];
    return [
      h("header", null, h("h2", null, keys.length > 1 ? count(keys.length, "object") : titled(type)), tools),
      keys.length === 1 && !isKnown(type) && notice("accent", "aigen does not draw this type. It is saved as it is."),
      group(
        null,
        among((each) => !isUnknown(each) && !isIn([...PLACE, ...EFFECTS])(each)),
      ),
      group("Place", [h("div", { class: "pairs" }, among(isIn(PLACE))), homeField()]),
      group("State", among(isIn(EFFECTS))),
      group("Not used by aigen, and kept", among(isUnknown)),
    ];
  }

  const group = (title, nodes) => nodes.length > 0 && h("fieldset", null, title && h("legend", null, title), nodes);

  const ofFrame = ({ keys, attributes, type }) => [
    h("header", null, h("h2", null, titled(type))),
    group(
      null,
      attributes.map((each) => build(keys, each)),
    ),
  ];

  function draw() {
    const subjects = draft.selection.length
      ? [draft.selection]
      : [draft.page, draft.project.key].filter(Boolean).map((key) => [key]);
    const isOther = subjects.join() !== shape?.subjects;
    if (isOther && !isTyping()) binding.clear();
    const parts = subjects.map((keys) => ({
      keys,
      type: draft.nodeOf(keys[0]).type,
      attributes: listed(keys.map(draft.nodeOf)),
    }));
    const text = JSON.stringify([draft.loads, parts]);
    if (text !== shape?.text && !isTyping()) {
      const focused = panel.contains(document.activeElement) && document.activeElement;
      const again = focused && [...panel.querySelectorAll("input, select, textarea, button")].indexOf(focused);
      [shape, fields, building] = [{ text, subjects: subjects.join() }, [], renew()];
      fill(panel, parts.map(draft.selection.length ? ofObjects : ofFrame), meaning);
      if (focused)
        (
          panel.querySelectorAll("input, select, textarea, button")[again] ?? panel.querySelector("button, input")
        )?.focus();
    }
    for (const update of fields) update();
  }

  draft.hands.add(isTyping);
  signal.addEventListener("abort", () => draft.hands.delete(isTyping));
  // What had to wait for the typing is drawn once the focus has arrived elsewhere.
  panel.addEventListener("focusout", () => (fill(meaning), setTimeout(() => signal.aborted || draw())));
  panel.addEventListener("focusin", ({ target }) => fill(meaning, target.ariaDescription));
  draft.on("change", draw, signal);
  draft.on("preview", () => fields.forEach((update) => update()), signal);
  draw();
  return panel;
}
