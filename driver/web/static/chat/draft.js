// The next message of one conversation: its text, model and files. It outlasts the view, and the tab keeps its text.

import { api, role, session } from "../lib/api.js";
import { inTab } from "../lib/storage.js";
import { tabId } from "../lib/tab.js";
import { pathOf } from "./conversation.js";
import { Transfer } from "./transfer.js";

const FORMAT = 1;
const NEW = "";
const drafts = new Map();
const storageKey = (key) => JSON.stringify(["draft", FORMAT, role, session.name, key]);

/** Tells of "change", and of "created" when a new conversation gets its id. */
export class Draft extends EventTarget {
  text = "";
  /** The model and reasoning level, if there is a preference. */
  choice = {};
  /** The conversation's, as last heard. */
  state = null;
  uploads = [];
  /** Files on their way, and those that failed. */
  transfers = [];
  /** "waiting" for transfers, "posting", or null. */
  sending = null;
  /** While this page is deleting the conversation. */
  isDoomed = false;
  #key; #creating; #attempt;

  /** With no id, that of the new conversation, which has an id of its own from its first upload. */
  static of(id = NEW) {
    if (!drafts.has(id)) drafts.set(id, new Draft(id));
    return drafts.get(id);
  }

  constructor(key) {
    super();
    this.#key = this.id = key;
    Object.assign(this, inTab.read(storageKey(key)));
  }

  get isNew() {
    return this.#key === NEW;
  }

  get isEmpty() {
    return !this.text.trim() && !this.uploads.length && !this.transfers.some((transfer) => !transfer.error);
  }

  set(fields) {
    Object.assign(this, fields);
    const { id, text, choice, isNew } = this;
    this.#store(isNew || text ? { id, text, choice } : null);
    this.#changed();
  }

  append(text) {
    this.set({ text: [this.text, text].filter(Boolean).join("\n\n") });
  }

  follow(state) {
    const { model, reasoning, uploads } = state;
    const hasMoved = model !== this.state?.model || reasoning !== this.state?.reasoning;
    if (model && hasMoved) this.choice = { model, reasoning };
    Object.assign(this, { state, uploads });
    this.#changed();
  }

  /** The conversation has a message now, so it is no longer the new one. */
  settle() {
    if (!this.isNew || drafts.get(NEW) !== this) return;
    this.#forget();
    drafts.set((this.#key = this.id), this);
    this.set();
  }

  discard() {
    for (const transfer of this.transfers) transfer.cancel();
    this.sending = null;
    this.#forget();
  }

  attach(file) {
    const transfer = new Transfer(file, () => this.#changed());
    this.transfers.push(transfer);
    transfer.done = transfer.run(this.#created()).then((upload) => {
      if (upload && !this.uploads.some(({ id }) => id === upload.id)) this.uploads = [...this.uploads, upload];
      if (!transfer.error) this.dismiss(transfer);
      this.#changed();
      return upload;
    });
    this.#changed();
  }

  dismiss(transfer) {
    this.transfers = this.transfers.filter((other) => other !== transfer);
    this.#changed();
  }

  async detach(upload) {
    await api.delete(pathOf(this.id, "uploads", upload.id)).catch((error) => {
      if (error.code !== "unknown") throw error;
    });
    this.set({ uploads: this.uploads.filter(({ id }) => id !== upload.id) });
  }

  /** Returns whether it was sent. It is not if a file that it waited for did not arrive, or `sending` was cleared. */
  async send(choice) {
    const attempt = (this.#attempt = {});
    const isWanted = () => this.#attempt === attempt && this.sending;
    try {
      this.set({ sending: "waiting" });
      for (let transfer; (transfer = this.transfers.find(({ error }) => !error)); ) {
        if (!(await transfer.done) || !isWanted()) return false;
      }
      this.set({ sending: "posting" });
      const { text } = this;
      const files = this.uploads.map(({ id }) => id);
      await api.post(pathOf(await this.#created(), "messages"), { text: text.trim(), files, tab: tabId, ...choice });
      this.settle();
      this.transfers = this.transfers.filter(({ error }) => !error);
      // Whatever was typed meanwhile stays.
      this.set({ text: this.text.startsWith(text) ? this.text.slice(text.length) : this.text });
      return true;
    } finally {
      if (isWanted()) this.set({ sending: null });
    }
  }

  async #created() {
    if (this.id) return this.id;
    this.#creating ??= api
      .post("/assistant/conversations")
      .then(({ id }) => {
        this.set({ id });
        this.dispatchEvent(new Event("created"));
      })
      .finally(() => (this.#creating = null));
    await this.#creating;
    return this.id;
  }

  #changed() {
    this.dispatchEvent(new Event("change"));
  }

  #forget() {
    this.#store(null);
    if (drafts.get(this.#key) === this) drafts.delete(this.#key);
  }

  #store(value) {
    const isReplaced = drafts.has(this.#key) && drafts.get(this.#key) !== this;
    if (!isReplaced) inTab.write(storageKey(this.#key), value);
  }
}
