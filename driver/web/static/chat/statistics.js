// How much of the model's context a conversation takes, and the rest of its figures on request.

import { fill, h, svg } from "../lib/dom.js";
import { duration, number } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { action, button, dialog } from "../lib/ui.js";

const NEARLY_FULL = 80;

const percentage = ({ context_tokens: used, context_window: room }) =>
  room ? Math.min(100, Math.round((100 * used) / room)) : null;

export class Statistics {
  #arc = svg("circle", { class: "arc", cx: 10, cy: 10, r: 8, pathLength: 100 });
  #ring = svg("svg", { viewBox: "0 0 20 20", "aria-hidden": true }, svg("circle", { cx: 10, cy: 10, r: 8 }), this.#arc);
  #label = h("span");
  #figures = h("div", { class: "chat-statistics stack" });
  #compact = button("Summarize now", { icon: "compress" });
  node = button(this.#label, { kind: "quiet usage", onclick: () => this.#open() });
  #shown; #dialog;

  constructor(onCompact) {
    this.#compact.addEventListener("click", action(() => (this.#dialog.close(), onCompact())));
  }

  show(state) {
    this.node.hidden = !state;
    this.#compact.disabled = !state?.can_compact;
    const shown = state && JSON.stringify([state.statistics, state.model_name]);
    if (!state || shown === this.#shown) return;
    this.#shown = shown;
    const used = percentage(state.statistics);
    this.#arc.setAttribute("stroke-dasharray", `${used ?? 0} 100`);
    this.node.classList.toggle("full", used >= NEARLY_FULL);
    this.node.ariaLabel = this.node.title = used === null ? "Statistics" : `Statistics: ${used}% of the context used`;
    fill(this.#label, used === null ? icon("info") : [this.#ring, `${used}%`]);
    fill(this.#figures, figures(state, used));
  }

  #open() {
    const actions = h("div", { class: "actions" }, this.#compact);
    this.#dialog = dialog("Statistics", h("div", { class: "stack" }, this.#figures, actions));
  }
}

function figures({ statistics: all, model_name }, used) {
  const rows = {
    Model: model_name,
    Messages: number(all.messages),
    "Tool calls": number(all.tool_calls),
    "Tokens read": number(all.input_tokens),
    "Tokens written": number(all.output_tokens),
    "Time answering": duration(all.seconds),
    "Tokens in context": `${number(all.context_tokens)}${used === null ? "" : ` of ${number(all.context_window)}`}`,
  };
  return [
    h("dl", null, Object.entries(rows).map(([name, value]) => [h("dt", null, name), h("dd", null, value)])),
    used !== null && h("progress", { max: 100, value: used, "aria-label": "Context used" }),
    h("p", { class: "hint" }, "The context is what the model keeps in mind. As it fills, old messages are summarized."),
  ];
}
