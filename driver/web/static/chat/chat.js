// The chat, for either role, in whatever room it is given. It knows nothing of the page's address.

import { api } from "../lib/api.js";
import { fill, h, stylesheet } from "../lib/dom.js";
import { setText } from "../lib/keyed.js";
import { scope } from "../lib/lifetimes.js";
import { watch } from "../lib/live.js";
import { tabId } from "../lib/tab.js";
import { button, emptyState, iconButton, loading, toast } from "../lib/ui.js";
import { Composer } from "./composer.js";
import { pathOf } from "./conversation.js";
import { Draft } from "./draft.js";
import { drawer } from "./drawer.js";
import { Models } from "./models.js";
import { Sessions } from "./sessions.js";
import { Statistics } from "./statistics.js";
import { Transcript } from "./transcript.js";
import { modelTrouble, welcome } from "./welcome.js";

const SHEETS = ["chat", "sessions", "transcript", "markdown", "composer"];
await Promise.all(SHEETS.map((name) => stylesheet(import.meta.resolve(`./${name}.css`))));

export class Chat {
  #title = h("h1");
  #body = h("div", { class: "body" });
  #trouble = h("div", { class: "trouble" });
  #statistics = new Statistics(() => this.#order("compact"));
  #renew; #onMove; #models; #composer; #sessions; #drawer;
  // Of the conversation on show.
  #draft; #transcript;

  /**
   * `id` is the conversation to begin with, and `controls` go in the header. `onMove(id, { replaces })` is told when
   * the chat goes to another by itself; `replaces` means that there is no going back. No id is a new conversation.
   */
  constructor(root, { signal, id, controls, onMove = () => {} }) {
    this.#renew = scope(signal);
    this.#onMove = onMove;
    this.#models = new Models({ signal, onLoad: () => this.#showModels() });
    this.#composer = new Composer(this.#models, { signal, onSent: () => this.#sent() });
    this.#sessions = new Sessions({
      signal,
      onOpen: (chosen) => this.#go(chosen),
      onNew: () => this.#startAfresh(),
      onDelete: (chosen) => this.#delete(chosen),
    });
    const main = h("div", { class: "main" });
    this.#drawer = drawer(this.#sessions.node, main, signal);
    const fresh = iconButton("New conversation", "plus", { onclick: () => this.#startAfresh() });
    fresh.classList.add("when-narrow");
    const header = h("header", null, this.#drawer.opener, this.#title, this.#statistics.node, fresh, controls);
    fill(main, header, this.#body, h("div", { class: "foot" }, this.#trouble, this.#composer.node));
    this.#composer.takeDrops(main);
    root.append(h("div", { class: "chat" }, this.#sessions.node, this.#drawer.shade, main));
    this.show(id);
    this.#composer.focus();
  }

  show(id) {
    const draft = Draft.of(id);
    if (draft === this.#draft) return;
    this.#draft = draft;
    this.#composer.show(draft);
    this.#sessions.mark(id);
    this.#watch();
  }

  #go(id, { replaces = false } = {}) {
    this.#drawer.close();
    this.show(id);
    this.#onMove(id, { replaces });
    this.#composer.focus();
  }

  /** A new conversation is watched too, once it has uploads. */
  #watch() {
    const draft = this.#draft;
    const signal = this.#renew();
    this.#transcript = new Transcript(draft, { signal, order: (verb) => this.#order(verb) });
    this.#statistics.show(null);
    fill(this.#title, draft.isNew ? "New conversation" : this.#sessions.find(draft.id)?.title);
    if (draft.isNew) this.#showModels();
    else fill(this.#body, loading());

    // A long conversation comes in pieces.
    let entries = [];
    const join = (item) => {
      entries = item.joins ? entries.concat(item.entries) : item.entries;
      if (!item.more) this.#update({ ...item, entries });
    };
    const hear = () =>
      watch("conversation", { id: draft.id }, {
        signal,
        onData: join,
        onError: (error) => (error.code === "unknown" ? this.#lost() : this.#failed(error)),
      });
    if (draft.id) hear();
    else draft.addEventListener("created", hear, { signal });
  }

  #update(item) {
    const draft = this.#draft;
    draft.follow(item.state);
    this.#transcript.update(item);
    if (this.#transcript.isEmpty) return draft.isNew || this.#showWelcome();
    draft.settle();
    this.#arrive();
    setText(this.#title, item.state.title || "New conversation");
    this.#statistics.show(item.state);
    if (!this.#transcript.node.isConnected) fill(this.#body, this.#transcript.node);
  }

  /** With its first message, a new conversation gets a place of its own. */
  #arrive() {
    const { id } = this.#draft;
    if (this.#sessions.current === id) return;
    this.#sessions.mark(id);
    this.#onMove(id, { replaces: true });
  }

  #sent() {
    this.#arrive();
    this.#transcript.toEnd();
  }

  #order(verb) {
    const { model, reasoning } = this.#models.choice;
    this.#composer.focus();
    return api.post(pathOf(this.#draft.id, verb), { model, tab: tabId, ...(verb === "retry" && { reasoning }) });
  }

  #showModels() {
    const { list, isLoaded } = this.#models;
    const focused = document.activeElement;
    fill(this.#trouble, isLoaded && !(this.#draft.isNew && !list.length) && modelTrouble(this.#models));
    if (this.#draft.isNew) this.#showWelcome();
    this.#composer.render();
    if (!focused.isConnected) this.#composer.focus();
  }

  #showWelcome() {
    fill(this.#body, welcome(this.#models, (question) => this.#composer.suggest(question)));
  }

  #failed(error) {
    const again = button("Try again", { onclick: () => this.#watch() });
    fill(this.#body, emptyState("alert", "This conversation could not be shown", error.message, again));
  }

  /** What was being written for a conversation that is gone moves to a new one. */
  #lost() {
    const draft = this.#draft;
    if (draft.isDoomed) return;
    if (!draft.isNew) toast("That conversation no longer exists.", "warning");
    const { text } = draft;
    draft.discard();
    Draft.of().append(text);
    this.#go(undefined, { replaces: true });
  }

  #startAfresh() {
    const unsent = Draft.of();
    // Its uploads go with it. Should this fail, they expire.
    if (unsent.id && this.#sessions.lacks(unsent.id)) api.delete(pathOf(unsent.id)).catch(() => {});
    unsent.discard();
    this.#go();
  }

  async #delete(id) {
    const draft = Draft.of(id);
    draft.isDoomed = true;
    try {
      await api.delete(pathOf(id));
    } catch (error) {
      draft.isDoomed = false;
      if (error.code !== "unknown") throw error;
    }
    draft.discard();
    if (draft !== this.#draft) return;
    this.show();
    this.#onMove(undefined, { replaces: true });
  }
}
