// An open file in this page: what is typed goes to the driver, and what happens there is merged with it.

import { api, unreachable } from "../lib/api.js";
import { toast } from "../lib/ui.js";
import { changes, isEmpty, isSame, merged, patched, stretch } from "./diff.js";

const SEND_GAP = 150;
const RETRY_GAP = 2000;
const FLUSH_DEADLINE = 10_000;
const TYPING_PAUSE = 1000;
const AT_WORK = 3000;
const UNDO_STEPS = 200;

const newRevision = () => `p${crypto.getRandomValues(new Uint32Array(2)).join("_").padEnd(8, "_")}`;

/** Tells of "change". */
export class OpenFile extends EventTarget {
  lines = [];
  /** As the driver last told: its lines, the saved ones, those that the Assistant touched, and the rest. */
  told = { lines: [], saved: [], assisted: [] };
  /** Why the driver does not have what was typed. */
  trouble = null;
  /** The editor's selection and scrolling, for coming back. */
  place = {};
  /** Counts the edits that came from elsewhere. */
  heard = 0;
  #base;
  #sent;
  #timer;
  #changes;
  #past = [];
  #future = [];
  #lastTyped = {};

  /** `unsent` is what `stash` gave before a reload. */
  constructor(name, unsent) {
    super();
    this.name = name;
    if (unsent) ({ base: this.#base, sent: this.#sent, lines: this.lines } = unsent);
  }

  get revision() {
    return this.told.revisions.at(-1);
  }
  get isUnsent() {
    return Boolean(this.#sent) || !isSame(this.lines, this.#base);
  }
  get isUnsaved() {
    return this.told.is_new || this.told.on_disk === "gone" || !isSame(this.lines, this.told.saved);
  }
  get isBeingTyped() {
    return Date.now() - this.#lastTyped.time < AT_WORK;
  }
  get canUndo() {
    return this.#past.length > 0;
  }
  get canRedo() {
    return this.#future.length > 0;
  }
  get stash() {
    return { base: this.#base, sent: this.#sent, lines: this.lines };
  }

  /** How it differs from the saved text. Each change has `was` and `isAssisted` too. */
  get changes() {
    const {
      lines,
      told: { saved, assisted },
    } = this;
    const made = this.#changes;
    if (made?.lines === lines && made.saved === saved && made.assisted === assisted) return made.list;
    const touched = new Set(assisted);
    const list = changes(saved, lines).map((change) => {
      const was = saved.slice(change.start, change.end);
      return { ...change, was, isAssisted: [...was, ...change.lines].some((line) => touched.has(line)) };
    });
    return (this.#changes = { lines, saved, assisted, list }).list;
  }

  hear({ texts, is_whole: isWhole, ...facts }) {
    const before = this.told;
    this.told = { ...before, ...facts };
    for (const [name, text] of Object.entries(texts)) this.told[name] = patched(isWhole ? [] : before[name], text);
    const theirs = this.told.lines;
    if (facts.revisions.includes(this.#sent?.called)) this.#base = this.#sent.text;
    if (this.#sent && this.#sent.revision !== this.revision) this.#sent = this.trouble = null;
    if (!this.#base) this.lines = theirs;
    else if (!isSame(this.#base, theirs)) {
      const { lines, clash } = isSame(this.#base, this.lines)
        ? { lines: theirs }
        : merged(this.#base, this.lines, theirs);
      if (clash)
        toast(`Line ${clash} of ${this.name} was changed elsewhere as you typed. Both versions are there.`, "warning");
      this.#step(lines);
      this.heard++;
    }
    this.#base = theirs;
    this.#changed();
  }

  /** Typing of one `kind` on one line, without a pause, is one step to undo. */
  type(lines, kind) {
    const change = stretch(this.lines, lines);
    if (isEmpty(change)) return;
    const last = this.#lastTyped;
    const goesOn = kind && kind === last.kind && change.start === last.line && Date.now() - last.time < TYPING_PAUSE;
    // A line cut from the editor's text would keep all of that text alive, for each step.
    const next = patched(this.lines, { ...change, lines: structuredClone(change.lines) });
    if (goesOn) this.lines = next;
    else this.#step(next);
    this.#lastTyped = { kind, line: change.start, time: Date.now() };
    this.#changed();
  }

  undo() {
    this.#travel(this.#past, this.#future);
  }
  redo() {
    this.#travel(this.#future, this.#past);
  }

  /** Resolves once the driver has all that was typed. */
  async flush() {
    const signal = AbortSignal.timeout(FLUSH_DEADLINE);
    while (this.isUnsent) {
      await this.#send();
      if (this.trouble || signal.aborted) throw this.trouble ?? unreachable();
      if (!this.#sent) continue;
      await new Promise((resolve) => {
        this.addEventListener("change", resolve, { once: true, signal });
        signal.addEventListener("abort", resolve);
      });
    }
  }

  /** It is closed, and what was not sent is given up. */
  abandon() {
    clearTimeout(this.#timer);
    [this.#base, this.#sent] = [this.lines, null];
  }

  #step(lines) {
    if (isSame(lines, this.lines)) return;
    this.#past = [...this.#past.slice(1 - UNDO_STEPS), this.lines];
    [this.lines, this.#future, this.#lastTyped] = [lines, [], {}];
  }

  #travel(from, to) {
    if (!from.length) return;
    to.push(this.lines);
    [this.lines, this.#lastTyped] = [from.pop(), {}];
    this.#changed();
  }

  #changed() {
    if (this.isUnsent) this.#sendIn(SEND_GAP);
    else this.trouble = null;
    this.dispatchEvent(new Event("change"));
  }

  #sendIn(delay) {
    this.#timer ??= setTimeout(() => {
      this.#timer = null;
      this.#send();
    }, delay);
  }

  /** One edit at a time. It counts as arrived when the feed says so, and to send it twice does no harm. */
  async #send() {
    if (!this.isUnsent) return;
    this.#sent ??= { revision: this.revision, called: newRevision(), text: this.lines };
    const sent = this.#sent;
    const { revision, called, text } = sent;
    sent.posting = sent.posting?.then
      ? sent.posting
      : api.post("/code/edit", { name: this.name, revision, called, ...stretch(this.#base, text) }).then(
          () => null,
          (error) => (error.code === "busy" ? null : error),
        );
    const error = await sent.posting;
    if (this.#sent !== sent || (!error && !this.trouble)) return;
    this.trouble = error;
    if (["limit", "invalid"].includes(error?.code)) this.#sent = null;
    else if (error) sent.posting = null;
    if (error && this.isUnsent && (this.#sent || text !== this.lines)) this.#sendIn(RETRY_GAP);
    this.dispatchEvent(new Event("change"));
  }
}
