// The models on offer, and the selectors for one and for its reasoning.

import { api, events } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { capital } from "../lib/words.js";

const levelName = (level) => (level === "xhigh" ? "Extra high" : capital(level));

export class Models {
  list = [];
  problems = [];
  /** Such as file_bytes and most_files. */
  limits = {};
  isLoaded = false;
  #model = h("select", { "aria-label": "Model", title: "Model" });
  #reasoning = h("select", { "aria-label": "Reasoning", title: "Reasoning" });
  node = h("div", { class: "models", hidden: true }, this.#model, this.#reasoning);
  #signal; #onLoad; #shown;

  constructor({ signal, onLoad }) {
    this.#signal = signal;
    this.#onLoad = onLoad;
    // The driver may have restarted with other profiles.
    events.addEventListener("online", () => this.isLoaded && this.load(), { signal });
    this.first = this.load();
  }

  /** Returns whether anything has changed. */
  async load() {
    const summary = () => JSON.stringify([this.list, this.problems, this.limits]);
    const before = this.isLoaded && summary();
    try {
      const { models, problems, ...limits } = await api.get("/assistant/models", null, this.#signal);
      Object.assign(this, { list: models, problems, limits });
    } catch (error) {
      if (this.#signal.aborted) return;
      this.problems = [error.message];
    }
    if (summary() === before) return false;
    const profiles = [...new Set(this.list.map(({ profile }) => profile))];
    const options = (profile) =>
      this.list.filter((model) => model.profile === profile).map(({ id, name }) => h("option", { value: id }, name));
    const group = (label) => h("optgroup", { label }, options(label));
    fill(this.#model, profiles.map(profiles.length > 1 ? group : options));
    this.node.hidden = !this.list.length;
    this.isLoaded = true;
    this.#shown = null;
    this.#onLoad();
    return true;
  }

  get takesFiles() {
    return Boolean(this.list.find(({ id }) => id === this.#model.value)?.takes_files);
  }

  /** What the selectors say. */
  get choice() {
    return { model: this.#model.value, reasoning: this.#reasoning.value || null };
  }

  /** Shows as much of a choice as is on offer, and defaults for the rest. */
  show(choice) {
    if (choice === this.#shown || !this.list.length) return;
    this.#shown = choice;
    const model = this.list.find(({ id }) => id === choice.model) ?? this.list[0];
    const levels = model.reasoning.map((level) => h("option", { value: level }, levelName(level)));
    const unset = !model.default_reasoning && h("option", { value: "" }, "Default");
    fill(this.#reasoning, h("optgroup", { label: "Reasoning" }, unset, levels));
    this.#model.value = model.id;
    const level = model.reasoning.includes(choice.reasoning) ? choice.reasoning : model.default_reasoning;
    this.#reasoning.value = level ?? "";
    this.#reasoning.hidden = !levels.length;
  }
}
