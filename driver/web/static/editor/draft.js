// The driver's draft, as this page sees it: with the edits that are on their way there laid over it.

import { api } from "../lib/api.js";
import { watch } from "../lib/live.js";
import { toast } from "../lib/ui.js";
import { completed, differing, indexed, pagesOf, reindex, withEdits } from "./tree.js";

const PERSON = "user";
const PATIENCE = 10_000;

const focusOf = ({ page, selection }) => JSON.stringify([page, selection]);

/** Tells of "change", of "preview" while a drag lasts, and of "foreign" edits, which are not this person's. */
export class Draft extends EventTarget {
  projects = null;
  open = null;
  project = null;
  index = new Map();
  page = null;
  selection = [];
  error = null;
  /** Counts the times that a project was loaded, which gives out the keys anew. */
  loads = 0;
  /** Functions that say whether the person is in the middle of something. */
  hands = new Set();
  #served = null;
  #pending = [];
  #previewed = [];
  #told = [];
  #forgetting;
  #isFocusQueued = false;
  #queue = Promise.resolve();

  constructor(signal) {
    super();
    const onError = (error) => ((this.error = error), this.#tell("change"));
    watch("editor", {}, { signal, onData: (item) => this.#hear(item), onError });
  }

  on(types, listener, signal) {
    for (const type of types.split(" ")) this.addEventListener(type, listener, { signal });
  }

  nodeOf = (key) => this.index.get(key)?.node;
  parentOf = (key) => this.index.get(key)?.parent;

  /** From its parent up to the project. */
  ancestorsOf(key) {
    const parent = this.parentOf(key);
    return parent ? [parent, ...this.ancestorsOf(parent.key)] : [];
  }

  /** The selected objects that are not inside another of them, in the order of drawing. */
  get outermost() {
    const keys = new Set(this.selection);
    const isOutermost = (key) => keys.has(key) && !this.ancestorsOf(key).some((node) => keys.has(node.key));
    return [...this.index.keys()].filter(isOutermost).map(this.nodeOf);
  }

  get isUnderWay() {
    return this.#pending.length > 0;
  }

  /** Whether `project` is the driver's, of that version or a later one, with nothing of this page's laid over it. */
  isServed(version) {
    return this.open?.version >= version && this.project === this.#served;
  }

  get isDirty() {
    return this.open.dirty || this.isUnderWay;
  }

  /** Resolves to whether the condition came true in time. */
  until(condition) {
    return new Promise((resolve) => {
      const over = new AbortController();
      const end = (result) => (over.abort(), clearTimeout(timer), resolve(result));
      const timer = setTimeout(end, PATIENCE, false);
      this.on("change", () => condition() && end(true), over.signal);
      if (condition()) end(true);
    });
  }

  select(selection, page = this.page) {
    if (focusOf({ page, selection }) === focusOf(this)) return;
    Object.assign(this, { page, selection });
    this.#prune();
    this.#sendFocus();
    this.#tell("change");
  }

  preview(edits) {
    this.#previewed = edits;
    this.#compose();
    this.#tell(edits.length ? "preview" : "change");
  }

  /** Resolves, once they are on show, to the keys of what they added; or to null, having said why not. */
  edit(edits, merge) {
    if (!edits.length) return Promise.resolve([]);
    const waiting = this.#pending.at(-1);
    // A key that is held down makes edits faster than they can be sent, and each replaces the last.
    const isMerged = merge && waiting?.merge === merge && !waiting.isSent;
    const batch = Object.assign(isMerged ? waiting : {}, { edits, merge });
    if (!isMerged) {
      this.#pending.push(batch);
      batch.done = this.#send(batch);
    }
    this.#compose();
    this.#tell("change");
    return batch.done;
  }

  /** `edit`, for something that takes the person a while, so that its keys could come to mean other objects. */
  editLater() {
    const { loads } = this;
    return async (edits) => {
      if (loads === this.loads) return this.edit(edits);
      const lost = edits
        .flatMap((edit) => Object.entries(edit.attributes ?? {}))
        .at(0)
        ?.join(" = ");
      if (lost) toast(`The project was closed or loaded anew meanwhile, so this was not entered: ${lost}`, "bad");
      return null;
    };
  }

  /** Resolves to the version on show, once it has this page's own edits. */
  async settled() {
    await Promise.all([this.#queue, ...this.#pending.map((batch) => batch.done)]);
    return this.open?.version;
  }

  /** POST /editor/<verb>, after all that was asked before. */
  ask(verb, data) {
    return this.#inTurn(() => api.post(`/editor/${verb}`, data));
  }

  #inTurn(work) {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => {});
    return result;
  }

  async #send(batch) {
    const known = this.open.version;
    try {
      const { version, keys } = await this.#inTurn(() => {
        batch.isSent = true;
        return api.post("/editor/edits", { version: known, edits: batch.edits, merge: batch.merge });
      });
      await this.until(() => !this.open || this.open.version >= version);
      return keys;
    } catch (error) {
      toast(error.message, "bad");
      return null;
    } finally {
      this.#pending = this.#pending.filter((other) => other !== batch);
      this.#compose();
      this.#tell("change");
    }
  }

  #sendFocus() {
    if (this.#isFocusQueued) return;
    this.#isFocusQueued = true;
    this.#inTurn(() => {
      this.#isFocusQueued = false;
      if (!this.page || focusOf(this) === (this.#told.at(-1) ?? focusOf(this.open))) return;
      this.#told.push(focusOf(this));
      // A change that is reversed at once has no echo.
      clearTimeout(this.#forgetting);
      this.#forgetting = setTimeout(() => (this.#told = []), PATIENCE);
      return api.post("/editor/focus", { page: this.page, selection: this.selection }).catch(() => this.#told.pop());
    });
  }

  #hear({ open, ...rest }) {
    const [before, served] = [this.open, this.#served];
    const isSame = open && before?.name === open.name && (open.last_edit || open.version === before.version);
    Object.assign(this, rest, { open, error: null });
    this.#served = open && (open.project ? completed(open.project, served) : served);
    if (!isSame) this.#startAfresh();
    else if (focusOf(open) !== focusOf(before)) this.#follow(open);
    if (this.#served !== served) this.#compose();
    this.#tell("change");
    const isNews = isSame ? open.version !== before.version : open?.dirty;
    if (!isNews || !open.last_edit || open.last_edit.by === PERSON) return;
    // A tool's edit may be what brought the editor into view, and it selects what it touched.
    const keys = isSame ? differing(served, this.#served) : open.selection;
    this.#tell("foreign", { ...open.last_edit, keys });
  }

  #startAfresh() {
    this.loads++;
    [this.#pending, this.#previewed, this.#told] = [[], [], []];
    [this.page, this.selection] = [this.open?.page, this.open?.selection ?? []];
  }

  /** The driver's focus is taken up, unless it echoes ours or would interrupt the person. */
  #follow(open) {
    const echoed = this.#told.indexOf(focusOf(open));
    this.#told = echoed < 0 ? [] : this.#told.slice(echoed + 1);
    if (echoed >= 0 || this.#isFocusQueued) return;
    if ([...this.hands].some((isBusy) => isBusy())) return this.#sendFocus();
    [this.page, this.selection] = [open.page, open.selection];
    if (!open.project) this.#prune();
  }

  #compose() {
    const edits = [...this.#pending.flatMap((batch) => batch.edits), ...this.#previewed];
    const project = this.#served && withEdits(this.#served, edits);
    if (!project) this.index = new Map();
    else if (!this.project) this.index = indexed(project);
    else if (project !== this.project) reindex(this.index, this.project, project);
    this.project = project;
    this.#prune();
  }

  #prune() {
    if (!this.index.has(this.page)) this.page = (this.project && pagesOf(this.project)[0]?.key) ?? null;
    this.selection = this.selection.filter((key) => this.ancestorsOf(key).at(-2)?.key === this.page);
  }

  #tell(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }
}
