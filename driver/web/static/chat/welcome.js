// What a conversation shows before its first message, and what is said when models are missing.

import { role } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { action, button, emptyState, notice, toast } from "../lib/ui.js";
import { sentence } from "../lib/words.js";
import { WORDS } from "./words.js";

const isManager = role === "manager";
const settings = (kind) => isManager && h("a", { class: `button ${kind}`, href: "/#/settings" }, "Open Settings");

function again(models) {
  const onclick = action(async () => (await models.load()) || toast("Nothing has changed yet.", "warning"));
  return button("Try again", { icon: "retry", onclick });
}

const reasons = ({ problems }) => problems.map(sentence);
const ABSENT = isManager ? "No model is available" : "Sorry, I cannot answer now";

export function welcome(models, onAsk) {
  if (models.isLoaded && !models.list.length) {
    const choices = h("div", { class: "actions" }, again(models), settings("primary"));
    return emptyState("plug", ABSENT, ...reasons(models), choices);
  }
  const suggestions = WORDS.suggestions.map(([name, question]) =>
    h("li", null, h("button", { type: "button", onclick: () => onAsk(question) }, icon(name), question)),
  );
  const list = h("ul", { "aria-label": "Suggestions" }, suggestions);
  const node = emptyState("chat", WORDS.greeting, WORDS.introduction, list);
  node.classList.add("welcome");
  return node;
}

/** For above the composer. An occupant is not troubled with one provider while another works. */
export function modelTrouble(models) {
  const { list, problems } = models;
  if (list.length && !(isManager && problems.length)) return null;
  const title = h("strong", null, list.length ? "Some models are missing" : ABSENT, ". ");
  const choices = h("div", { class: "row" }, again(models), settings(""));
  return notice("warning", h("p", null, title, reasons(models).join(" ")), choices);
}
