// What a conversation shows before its first message, and what is said when models are missing.

import { role } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { action, button, emptyState, notice } from "../lib/ui.js";
import { WORDS } from "./words.js";

const isManager = role === "manager";
const settings = (kind) => isManager && h("a", { class: `button ${kind}`, href: "/#/settings" }, "Open Settings");
const again = (models) => button("Try again", { icon: "retry", onclick: action(() => models.load()) });

function absence({ problems }) {
  if (!isManager) {
    return problems.length
      ? ["The assistant is not available right now", "Try again in a moment. If it lasts, tell your installer."]
      : ["The assistant is not set up yet", "Ask your installer to switch it on."];
  }
  return problems.length
    ? ["No model is available", ...problems]
    : ["Connect a model to begin", "In Settings, add an AI profile and enable it for the Manager."];
}

export function welcome(models, onAsk) {
  if (models.isLoaded && !models.list.length) {
    const isDown = models.problems.length > 0;
    const choices = h("div", { class: "actions" }, isDown && again(models), settings(isDown ? "" : "primary"));
    return emptyState(isDown ? "alert" : "plug", ...absence(models), choices);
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
  const [title, ...reasons] = list.length ? ["Some models are missing", ...problems] : absence(models);
  const choices = h("div", { class: "row" }, problems.length > 0 && again(models), settings(""));
  return notice("warning", h("p", null, h("strong", null, `${title}. `), reasons.join(" ")), choices);
}
