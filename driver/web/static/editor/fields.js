// One attribute's control. What is typed is entered with Enter or on leaving, and is left alone until then.

import { api } from "../lib/api.js";
import { fill, h, newId } from "../lib/dom.js";
import { refill } from "../lib/keyed.js";
import { scope } from "../lib/lifetimes.js";
import { watch } from "../lib/live.js";
import { iconButton, LITERAL, optionsOf } from "../lib/ui.js";
import { objects } from "../project/types.js";
import { isPosition, positionOf } from "../project/values.js";
import { labelOf } from "./catalog.js";
import { asPos } from "./geometry.js";
import { pagesOf } from "./tree.js";

const MIXED = Symbol("differs among the selected objects");
const NUMBER = /^-?\d+(\.\d+)?$/;
const SUGGESTED = 30;

/** Each gives `offer` a list of [value, label], for what has been typed. */
const SUGGESTIONS = {
  icon: (offer) => offer(objects.icons.map((name) => [name])),
  color: (offer) => offer(objects.colors.map((name) => [name])),
  page: (offer, { draft }) => offer(pagesOf(draft.project).map((page) => [page.attributes.id, labelOf(page)])),
  datapoint(offer, { typed, signal }) {
    const onData = ({ rows }) =>
      offer(rows.map(({ name, label, room }) => [name, [label, room].filter(Boolean).join(", ")]));
    watch("datapoints", { search: typed.slice(0, 256), count: SUGGESTED }, { signal, onData, onError() {} });
  },
  dataloggerid(offer, { signal }) {
    const onData = ({ dataloggers }) => offer(dataloggers.map(({ name, description }) => [name, description]));
    api.get("/status/history", null, signal).then(onData, () => {});
  },
  camera(offer, { signal }) {
    const views = ({ name, description, regions }) => [
      [name, description],
      ...regions.map((region) => [`${name}.${region}`]),
    ];
    watch("cameras", {}, { signal, onData: (cameras) => offer(cameras.flatMap(views)), onError() {} });
  },
};

function faultIn({ kind, live }, text) {
  if (!text || (text.startsWith("=") && live)) return "";
  if (kind === "number" && !NUMBER.test(text)) return "This should be a number.";
  if (kind === "position" && !isPosition(text)) return "This should be like x10y20.";
  try {
    if (kind === "json") JSON.parse(text);
  } catch {
    return "This should be JSON.";
  }
  return "";
}

/** Makes a text box enter its text through `put`. Returns the function that shows it a value. */
function typing(input, put) {
  let shown = "";
  const enter = () => {
    if (!input.hasAttribute("data-typed")) return;
    input.removeAttribute("data-typed");
    if (input.value !== shown) put(input.value);
  };
  input.addEventListener("input", () => input.setAttribute("data-typed", ""));
  // A change that was typed and deleted again raises no "change".
  for (const type of ["change", "blur"]) input.addEventListener(type, enter);
  input.addEventListener("keydown", ({ key }) => {
    if (key === "Enter" && input.matches("input")) enter();
    if (key !== "Escape") return;
    input.value = shown;
    input.removeAttribute("data-typed");
  });
  return (value, usual) => {
    shown = typeof value === "string" ? value : "";
    input.placeholder = value === MIXED ? "Mixed" : (usual ?? "");
    if (!input.hasAttribute("data-typed") && input.value !== shown) input.value = shown;
  };
}

function stepping(input) {
  input.addEventListener("keydown", (event) => {
    const [way, text] = [{ ArrowUp: 1, ArrowDown: -1 }[event.key], input.value || input.placeholder];
    if (!way || !NUMBER.test(text)) return;
    event.preventDefault();
    input.value = +(+text + way * (event.shiftKey ? 10 : 1)).toFixed(6);
    for (const type of ["input", "change"]) input.dispatchEvent(new Event(type));
  });
  return input;
}

function suggesting(input, suggest, { draft, signal }) {
  const list = h("datalist", { id: newId() });
  const renew = scope(signal);
  // Live values come again and again, and would close the list under the pointer.
  const offer = (items) => refill(list, items, optionsOf);
  const lookUp = () => suggest(offer, { draft, typed: input.value, signal: renew() });
  input.setAttribute("list", list.id);
  for (const type of ["focus", "input"]) input.addEventListener(type, lookUp);
  input.addEventListener("blur", renew);
  return list;
}

function textControl(about, put, context) {
  const isLong = about.kind === "json" || context.hasLines;
  const input = isLong ? h("textarea", { rows: 3, ...LITERAL }) : h("input", { type: "text", ...LITERAL });
  input.classList.toggle("mono", ["json", "datapoint", "file", "unknown"].includes(about.kind));
  if (about.kind === "number") stepping(input);
  const show = typing(input, (text) => put(text || null));
  const suggest = SUGGESTIONS[context.name === "dataloggerid" ? context.name : about.kind];
  const list = suggest && suggesting(input, suggest, context);
  const onchange = () => put(swatch.value);
  const swatch =
    about.kind === "color" && h("input", { type: "color", "aria-label": `Pick the ${context.name}`, onchange });
  function update(value) {
    show(value, about.default);
    if (swatch && document.activeElement !== swatch)
      swatch.value = /^#[\da-f]{6}$/i.test(input.value) ? value : "#808080";
  }
  return { input, nodes: [input, list, swatch], update };
}

/** A value that is none of the choices, such as a binding, is listed too. */
function choiceControl(about, put) {
  const choices = about.kind === "boolean" ? ["true", "false"] : about.choices;
  const select = h("select", { onchange: () => put(select.value || null) });
  let shown = null;
  function update(value) {
    if (value === shown) return;
    shown = value;
    const others = typeof value === "string" && value && !choices.includes(value) ? [value] : [];
    const options = [
      ["", about.default ? `${about.default} (default)` : "none"],
      ...[...choices, ...others].map((each) => [each, each]),
    ];
    fill(select, optionsOf(options));
    if (value === MIXED) select.append(h("option", { disabled: true, selected: true }, "Mixed"));
    else select.value = value ?? "";
  }
  return { input: select, nodes: [select], update };
}

/** X and Y. Each changes its own half of each object's position, which lines objects up. */
function positionFields(put) {
  const halves = ["x", "y"].map((axis) => {
    const change = (text) => (pos) => asPos({ ...positionOf(pos), [axis]: +text });
    const about = {
      kind: "number",
      default: "0",
      meaning: `Pixels from the ${axis === "x" ? "left" : "top"} of its page or container`,
    };
    const field = attributeField(axis, about, (text) => put(change(NUMBER.test(text) ? text : 0)), { isStrict: true });
    return { ...field, update: (values) => field.update(values.map((pos) => `${positionOf(pos)[axis]}`)) };
  });
  return { node: halves.map(({ node }) => node), update: (values) => halves.forEach((half) => half.update(values)) };
}

/** `put` takes text, null, or a function of the old text. `update` takes the value of each selected object. */
export function attributeField(name, about, put, context) {
  if (about.kind === "position" && !context.isBound) return positionFields(put);
  const fault = h("p", { class: "fault", id: newId() });
  function complain(text) {
    fault.textContent = faultIn(about, text);
    control.input.ariaInvalid = fault.textContent ? true : null;
    return fault.textContent;
  }
  const take = (text) => (complain(text) && context.isStrict) || put(text);
  const isChoice = ["boolean", "choice"].includes(about.kind) && !context.isBound;
  const control = (isChoice ? choiceControl : textControl)(about, take, { name, ...context });
  control.input.id = newId();
  control.input.setAttribute("aria-describedby", fault.id);
  control.input.ariaDescription = about.meaning;
  const extra =
    about.kind === "unknown"
      ? iconButton(`Remove ${name}`, "trash", { onclick: () => put(null) })
      : isChoice && about.live && iconButton(`Bind ${name} to a value`, "code", { onclick: context.onBind });
  const label = h("label", { for: control.input.id, title: about.meaning }, name);
  const node = h("div", { class: "attribute", "data-name": name }, label, h("div", null, control.nodes, extra), fault);
  function update(values) {
    const value = values.every((each) => each === values[0]) ? values[0] : MIXED;
    control.update(value);
    complain(value === MIXED ? "" : value);
  }
  return { node, update };
}
