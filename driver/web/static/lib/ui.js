// The controls that all views share. Their looks are in controls.css.

import { fill, h, newId } from "./dom.js";
import { icon } from "./icons.js";

/** `kind` is "primary", "danger" or "quiet". */
export const button = (label, { icon: name, kind = "", ...attributes } = {}) =>
  h("button", { type: "button", class: `button ${kind}`, ...attributes }, name && icon(name), label);

export const iconButton = (label, name, attributes) =>
  h("button", { type: "button", class: "icon-button", "aria-label": label, title: label, ...attributes }, icon(name));

export function field(label, control, hint) {
  control.id ||= newId();
  const help = hint && h("p", { class: "hint", id: newId() }, hint);
  if (help) control.setAttribute("aria-describedby", help.id);
  return h("div", { class: "field" }, h("label", { for: control.id }, label), control, help);
}

/** For a field whose text is no prose. */
export const LITERAL = { autocomplete: "off", autocapitalize: "none", spellcheck: "false" };

export function searchBox(label, placeholder, oninput) {
  const input = h("input", { type: "search", "aria-label": label, placeholder, maxlength: 256, ...LITERAL, oninput });
  return { input, node: h("div", { class: "search-box" }, icon("search"), input) };
}

/** A select's, from [[value, label]]. */
export const optionsOf = (pairs) => pairs.map(([value, label]) => h("option", { value }, label));

/** [[term, value]], leaving out those without a value. */
export const facts = (rows) =>
  h("dl", { class: "facts" }, rows.map(([term, value]) => !!value && [h("dt", null, term), h("dd", null, value)]));

/** `tone` is "good", "warning", "bad" or "accent", here and below. */
export const badge = (text, tone = "") => h("span", { class: `badge ${tone}` }, text);

export const notice = (tone, ...content) =>
  h(
    "div",
    { class: `notice ${tone}`, role: tone === "bad" ? "alert" : "status" },
    icon({ good: "check", accent: "info" }[tone] ?? "alert"),
    h("div", null, content),
  );

const asBlock = (part) => (part?.nodeType ? part : part && h("p", null, part));

export const emptyState = (name, title, ...content) =>
  h("div", { class: "empty" }, icon(name), h("h2", null, title), content.map(asBlock));

export const spinner = (label = "Loading") => h("span", { class: "spinner", role: "img", "aria-label": label });

export const loading = () => h("div", { class: "loading" }, spinner());

/** Links to a view's parts: [[label, href, isCurrent]]. */
export const tabs = (label, items) =>
  h(
    "nav",
    { class: "tabs", "aria-label": label },
    items.map(([text, href, isCurrent]) => h("a", { href, "aria-current": isCurrent ? "page" : null }, text)),
  );

/** For a list's keydown: the arrows, Home and End move the focus among `controls`, one to a row. */
export function stepThrough(controls, event) {
  const here = controls.findIndex((control) => control.closest("li").contains(event.target));
  const next = controls[{ ArrowDown: here + 1, ArrowUp: here - 1, Home: 0, End: controls.length - 1 }[event.key]];
  if (!next) return;
  event.preventDefault();
  next.focus();
}

const toasts = h("div", { class: "toasts", popover: "manual" });
const announcer = h("div", { class: "unseen", role: "status" });
document.body.append(toasts, announcer);

/** Tells a screen reader alone. */
export const announce = (text) => fill(announcer, h("p", null, text));

export function toast(text, tone = "good") {
  const note = notice(tone, text);
  [...toasts.children].find((other) => other.textContent === text)?.remove();
  toasts.append(note);
  // Shown anew, to be above a dialog that opened since.
  toasts.hidePopover();
  toasts.showPopover();
  if (tone !== "bad") announce(text);
  setTimeout(() => note.remove(), tone === "bad" ? 8000 : 3500);
}

/** An event handler that shows its failure, and that does not run twice at once. */
export function action(work) {
  let isRunning = false;
  return async (event) => {
    if (event?.type === "submit") event.preventDefault();
    if (isRunning) return;
    isRunning = true;
    try {
      await work(event);
    } catch (error) {
      if (error.name !== "AbortError") toast(error.message, "bad");
    } finally {
      isRunning = false;
    }
  };
}

/** Opens a modal dialog, which removes itself once closed. */
export function dialog(title, content, attributes) {
  const heading = h("h2", { id: newId() }, title);
  const node = h(
    "dialog",
    { "aria-labelledby": heading.id, ...attributes },
    h("header", null, heading, iconButton("Close", "close", { onclick: () => node.close() })),
    content,
  );
  node.addEventListener("close", () => node.remove());
  document.body.append(node);
  node.showModal();
  return node;
}

/** A dialog with a form. `use(close)` is called on submitting, and what it throws is shown there. */
export function ask(title, fields, verb, use) {
  const problem = h("div");
  const close = () => node.close();
  const onsubmit = action(async () => {
    try {
      await use(close);
    } catch (error) {
      fill(problem, notice("bad", error.message));
    }
  });
  const submit = button(verb, { type: "submit", kind: "primary" });
  const actions = h("div", { class: "actions" }, button("Cancel", { onclick: close }), submit);
  const node = dialog(title, h("form", { class: "stack", onsubmit }, fields, problem, actions));
  return node;
}

/** `choices` are [verb, kind]. Resolves to the chosen verb, or to nothing. */
export function chosen(title, text, ...choices) {
  const buttons = choices.map(([verb, kind]) => button(verb, { type: "submit", value: verb, kind }));
  const actions = h("div", { class: "actions" }, button("Cancel", { type: "submit", autofocus: true }), buttons);
  const form = h("form", { method: "dialog", class: "stack" }, h("p", null, text), actions);
  const node = dialog(title, form, choices.length > 1 ? { style: { "--width": "32rem" } } : null);
  return new Promise((resolve) => node.addEventListener("close", () => resolve(node.returnValue)));
}

export const confirmed = (title, text, verb, kind = "danger") => chosen(title, text, [verb, kind]).then(Boolean);

export async function copy(text) {
  if (!navigator.clipboard) {
    // Browsers give the clipboard only to https and localhost.
    const box = h("textarea", { readonly: true, rows: 8, value: text });
    dialog("Copy", field("Selected for you to copy", box));
    return box.select();
  }
  await navigator.clipboard.writeText(text);
  toast("Copied");
}
