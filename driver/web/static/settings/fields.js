// A control for each kind of option. `editor` is { item, draft, changed, redraw }.

import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { button, field, LITERAL, optionsOf } from "../lib/ui.js";
import { capital, sentence } from "../lib/words.js";

/** Stable, so that the focus can be put back after a drawing. */
export const idOf = (option) => `setting-${option}`;

/** Adds the option's problem, which goes once the control is changed. */
export function withProblem({ item }, option, wrapper, control) {
  if (!item.problems[option]) return wrapper;
  const note = h(
    "p",
    { class: "problem", id: `${idOf(option)}-problem` },
    icon("alert"),
    sentence(item.problems[option]),
  );
  control.ariaInvalid = "true";
  control.setAttribute("aria-describedby", [note.id, control.getAttribute("aria-describedby")].join(" ").trim());
  control.addEventListener("input", () => (note.remove(), (control.ariaInvalid = null)), { once: true });
  wrapper.insertBefore(note, wrapper.querySelector(":scope > .hint"));
  return wrapper;
}

function labelled(editor, { option, label, hint, wide }, control) {
  const wrapper = field(label, control, hint);
  wrapper.classList.toggle("wide", Boolean(wide));
  return withProblem(editor, option, wrapper, control);
}

export function text(editor, about) {
  const { option, kind } = about;
  const value = editor.item.value(option);
  // An <input> would drop the line breaks.
  const isLong = about.long || /[\r\n]/.test(value);
  const oninput = ({ target }) => (editor.item.set(option, target.value), editor.changed());
  const shape = isLong ? { rows: 4 } : { inputmode: kind === "number" ? "decimal" : null, ...LITERAL };
  const control = h(isLong ? "textarea" : "input", {
    id: idOf(option),
    value,
    placeholder: about.default || null,
    oninput,
    ...shape,
  });
  return labelled(editor, { wide: isLong, ...about }, control);
}

/** `choices` are values or [value, label]. A saved value that is not among them stays on offer. */
export function choice(editor, about) {
  const { item } = editor;
  const { option, onChosen, stray = (value) => value } = about;
  const value = item.value(option) || about.default || "";
  const choices = about.choices.map((entry) => (Array.isArray(entry) ? entry : [entry, capital(entry)]));
  if (!choices.some(([offered]) => offered === value)) choices.unshift([value, value ? stray(value) : "Choose…"]);
  const onchange = ({ target }) => {
    item.set(option, target.value === about.default && !item.saved.values[option] ? "" : target.value);
    onChosen?.(target.value);
    editor.redraw();
  };
  const options = optionsOf(choices);
  return labelled(editor, about, h("select", { id: idOf(option), value, onchange, disabled: about.disabled }, options));
}

function flag(editor, about) {
  const { item } = editor;
  const { option, label, hint, onChosen } = about;
  const onchange = ({ target }) => {
    const value = String(target.checked);
    item.set(option, value === about.default && !item.saved.values[option] ? "" : value);
    onChosen?.();
    editor.redraw();
  };
  const checked = (item.value(option) || about.default) === "true";
  const wrapper = tick({ id: idOf(option), checked, onchange }, label, hint);
  return withProblem(editor, option, wrapper, wrapper.querySelector("input"));
}

/** A checkbox with its meaning under its name. */
export function tick(attributes, label, hint) {
  const help = hint && h("p", { class: "hint", id: `${attributes.id}-hint` }, hint);
  const box = h("input", { type: "checkbox", "aria-describedby": help?.id, ...attributes });
  return h("div", { class: "tick" }, box, h("label", { for: attributes.id }, label), help);
}

/** A stored one is never in the page: it can only be replaced or removed. */
function secret(editor, about) {
  const { item } = editor;
  const { option, label } = about;
  const stored = item.saved.secrets[option];
  const isTyping = !stored || item.ui[option] || item.changes[option] || item.problems[option];
  const act = (words, typing, change, id) =>
    button(words, {
      id,
      kind: "quiet",
      "aria-label": `${words}: ${label}`,
      onclick() {
        item.set(option, "");
        if (!change) delete item.changes[option];
        item.ui[option] = typing;
        editor.redraw(idOf(option));
      },
    });
  if (isTyping) {
    item.ui[option] = true;
    const oninput = ({ target }) => {
      item.set(option, target.value);
      if (!target.value.trim()) delete item.changes[option];
      editor.changed();
    };
    const value = item.changes[option] ?? "";
    const input = h("input", {
      id: idOf(option),
      type: "password",
      value,
      oninput,
      ...LITERAL,
      autocomplete: "new-password",
    });
    const wrapper = labelled(editor, { ...about, wide: true }, input);
    const line = h("div", { class: "secret" }, stored && [act("Keep", false, false), act("Remove", false, true)]);
    input.replaceWith(line);
    line.prepend(input);
    return wrapper;
  }
  const isRemoved = item.changes[option] === "";
  const source = stored.variable ? ["From the variable ", h("code", null, stored.variable)] : "Stored, and never shown";
  const actions = isRemoved
    ? act("Keep", false, false, idOf(option))
    : [act("Replace", true, false, idOf(option)), act("Remove", false, true)];
  const state = h(
    "p",
    { class: "stored" },
    icon(isRemoved ? "trash" : "lock"),
    h("span", null, isRemoved ? "Removed when you save" : source),
  );
  return h("fieldset", { class: "wide" }, h("legend", null, label), h("div", { class: "secret" }, state, actions));
}

function control(editor, about) {
  const shown = { flag, choice, secret }[about.kind] ?? text;
  const fallback = about.kind === "flag" ? (about.default === "true" ? "on" : "off") : about.default;
  const hint = [about.hint, fallback && !about.plain && `Default: ${fallback}.`].filter(Boolean).join(" ");
  return shown(editor, { ...about, hint });
}

export const section = (title, ...content) =>
  h("section", { "aria-label": title }, h("h3", null, title), h("div", { class: "fields" }, content));

/** The form's sections by title. `special` gives an option a control of its own, or other properties. */
export function sections(editor, special) {
  const groups = Map.groupBy(editor.draft.state.forms.fields[editor.item.kind], (about) => about.group);
  const drawn = (about) => {
    const own = special[about.option];
    return typeof own === "function" ? own(editor, about) : control(editor, { ...about, ...own });
  };
  return [...groups].map(([title, fields]) => section(title, fields.map(drawn)));
}
