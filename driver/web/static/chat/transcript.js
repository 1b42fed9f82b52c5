// One conversation's entries, kept in step with its feed, and after them what is happening or can be done next.

import { fill, h } from "../lib/dom.js";
import { action, announce, button, notice } from "../lib/ui.js";
import { sentence } from "../lib/words.js";
import { isRunning } from "./conversation.js";
import { entryView } from "./entries.js";
import { spoken } from "./markdown.js";
import { scrolling } from "./scrolling.js";

const ANSWERING = "The assistant is answering.";
const COMPACTING = "Summarizing earlier messages to make room…";

export class Transcript {
  #entries = [];
  #views = [];
  #list = h("div", { class: "entries" });
  #tail = h("div", { class: "tail" });
  #draft; #order; #state; #tailShown; #runStart;

  /** `order(verb)` asks the driver to "retry" or to "compact". */
  constructor(draft, { signal, order }) {
    this.#draft = draft;
    this.#order = order;
    Object.assign(this, scrolling(h("div", { class: "column" }, this.#list, this.#tail), signal));
  }

  get isEmpty() {
    return !this.#entries.length;
  }

  update({ state, start, entries, kept }) {
    const before = { state: this.#state, length: this.#entries.length };
    if (kept) entries[0].blocks = [...this.#entries[start].blocks.slice(0, kept), ...entries[0].blocks];
    entries.forEach((entry, offset) => this.#put(start + offset, entry, kept && !offset));
    this.#entries.length = start + entries.length;
    for (const { node } of this.#views.splice(this.#entries.length)) node.remove();
    this.#state = state;
    this.#showTail();
    // What a conversation held when it was opened is no news.
    if (before.state || this.#draft.isNew || isRunning(state)) this.#announce(before);
  }

  #put(index, entry, hasChanged) {
    const old = this.#entries[index];
    if (old && !hasChanged && JSON.stringify(old) === JSON.stringify(entry)) return;
    if (old?.kind !== entry.kind) {
      const view = entryView(entry.kind, () => this.#draft.id);
      if (old) this.#views[index].node.replaceWith(view.node);
      else this.#list.append(view.node);
      this.#views[index] = view;
    }
    this.#views[index].update((this.#entries[index] = entry));
  }

  #showTail() {
    const { status, error, can_retry } = this.#state;
    const mustCompact = this.#state.can_compact && this.#state.needs_room;
    const last = this.#entries.at(-1);
    const isBusy = (last?.kind === "answer" && !last.final) || last?.steps?.some((step) => step.status === "running");
    const shown = JSON.stringify([status, error, can_retry, mustCompact, isBusy]);
    if (shown === this.#tailShown) return;
    this.#tailShown = shown;
    if (isRunning(this.#state)) {
      const words = status === "compacting" ? COMPACTING : isBusy ? "" : "Thinking…";
      return fill(this.#tail, h("p", { class: "pulse" }, words));
    }
    const order = (label, verb, icon) => button(label, { icon, onclick: action(() => this.#order(verb)) });
    const failure = status === "error" && error && notice("bad", sentence(error));
    if (failure) failure.role = "note";
    const choices = [
      status === "stopped" && h("span", { class: "hint" }, "Stopped."),
      can_retry && order("Retry", "retry", "retry"),
      mustCompact && order("Retry compaction", "compact", "compress"),
    ];
    fill(this.#tail, failure, choices.some(Boolean) && h("div", { class: "row" }, choices));
  }

  /** That an answer began, and how it ended; never the words as they come. */
  #announce(before) {
    const { status, error } = this.#state;
    if (!isRunning(before.state)) this.#runStart = before.length;
    const isSame = status === before.state?.status;
    if (isRunning(this.#state)) return isSame || announce(status === "compacting" ? COMPACTING : ANSWERING);
    // A quick run can begin and end between two items.
    if (this.isEmpty || (isSame && before.length === this.#entries.length)) return;
    if (status !== "idle") return announce(status === "stopped" ? "Stopped." : `The answer failed. ${sentence(error)}`);
    const asked = this.#entries.findLastIndex(({ kind }) => kind === "user");
    const turn = this.#entries.slice(Math.max(asked + 1, this.#runStart));
    const words = ({ blocks, files, text }) =>
      blocks?.map(spoken) ?? files?.map(({ name }) => `To download: ${name}`) ?? text ?? [];
    announce(turn.flatMap(words).join("\n"));
  }
}
