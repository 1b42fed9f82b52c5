// Where the next message is written. What it holds belongs to the draft on show.

import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { bytes, count } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { setText } from "../lib/keyed.js";
import { scope } from "../lib/lifetimes.js";
import { announce, iconButton, notice, toast } from "../lib/ui.js";
import { isRunning, pathOf } from "./conversation.js";
import { tags } from "./tags.js";
import { WORDS } from "./words.js";

const touch = matchMedia("(pointer: coarse)");
// Safari ends a composition before the key that ended it arrives, and marks that key so.
const COMPOSING = 229;
const MODES = {
  send: { label: "Send", icon: "send" },
  stop: { label: "Stop", icon: "stop" },
  waiting: { label: "Cancel sending", icon: "close" },
};

export class Composer {
  #box = h("textarea", {
    rows: 1,
    dir: "auto",
    "aria-label": "Message",
    placeholder: WORDS.placeholder,
    oninput: () => this.#draft.set({ text: this.#box.value }),
    onkeydown: (event) => this.#press(event),
    onpaste: (event) => this.#paste(event),
  });
  #grower = h("div", { class: "grower" }, this.#box);
  #picker = h("input", { type: "file", multiple: true, hidden: true, onchange: () => this.#pick() });
  #clip = iconButton("Attach files", "attach", { onclick: () => this.#picker.click() });
  // One button for all, so that it keeps the focus. A double click must not stop what it has just sent.
  #button = h("button", { type: "button", class: "go", onclick: ({ detail }) => detail > 1 || this.#act() });
  #tags = tags(() => this.focus());
  #problem = h("div");
  #status = h("p", { class: "hint", role: "status" });
  #models; #signal; #onSent; #draft; #renew; #mode;

  constructor(models, { signal, onSent }) {
    this.#models = models;
    this.#signal = signal;
    this.#renew = scope(signal);
    this.#onSent = onSent;
    models.node.addEventListener("change", () => this.#choose());
    const bar = h("div", { class: "bar" }, this.#clip, this.#picker, models.node, this.#button);
    const card = h("div", { class: "box" }, this.#tags.node, this.#grower, bar);
    this.node = h("section", { class: "composer", "aria-label": "Write" }, this.#problem, this.#status, card);
  }

  show(draft) {
    this.#draft = draft;
    draft.addEventListener("change", () => this.render(), { signal: this.#renew() });
    fill(this.#problem);
    this.render();
  }

  /** Not where that would raise a keyboard over the conversation. */
  focus() {
    if (!touch.matches) this.#box.focus();
  }

  /** Sends a suggested question, unless it would take unfinished words along. */
  suggest(question) {
    const wasEmpty = this.#draft.isEmpty;
    this.#draft.append(question);
    this.focus();
    if (wasEmpty) this.#send();
  }

  takeDrops(area) {
    const hover = (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      const isOver = event.type === "dragover" || (event.type === "dragleave" && area.contains(event.relatedTarget));
      area.classList.toggle("dropping", isOver && this.#models.takesFiles);
      if (event.type === "drop") this.#attach(event.dataTransfer.files);
    };
    for (const type of ["dragover", "dragleave", "drop"]) area.addEventListener(type, hover);
  }

  render() {
    const draft = this.#draft;
    if (this.#box.value !== draft.text) this.#box.value = draft.text;
    if (this.#grower.dataset.text !== draft.text) this.#grower.dataset.text = draft.text;
    this.#tags.show(draft);
    this.#models.show(draft.choice);
    this.#clip.hidden = !this.#models.takesFiles;
    const mode = draft.sending === "waiting" ? "waiting" : isRunning(draft.state) ? "stop" : "send";
    if (mode !== this.#mode) {
      this.#mode = mode;
      this.#button.ariaLabel = this.#button.title = MODES[mode].label;
      this.#button.dataset.mode = mode;
      fill(this.#button, icon(MODES[mode].icon));
    }
    this.#button.ariaDisabled = mode === "send" && !this.#canSend;
    setText(this.#status, this.#remark);
  }

  get #remark() {
    const { sending, choice, state } = this.#draft;
    const { list, choice: shown } = this.#models;
    if (sending === "waiting") return "This will be sent when the files have arrived.";
    if (!list.length || !state?.model || choice.model === shown.model) return "";
    return `${state.model_name} is not available now, so the model below will answer.`;
  }

  get #canSend() {
    const { isEmpty, isNew, sending, state } = this.#draft;
    return !isEmpty && !sending && (isNew || state) && !isRunning(state) && this.#models.list.length > 0;
  }

  #press(event) {
    if (event.key !== "Enter" || event.isComposing || event.keyCode === COMPOSING || event.shiftKey) return;
    if (touch.matches && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    if (isRunning(this.#draft.state)) announce("Wait for the answer, or stop it, before you send this.");
    else this.#send();
  }

  #act() {
    if (this.#mode === "waiting") this.#draft.set({ sending: null });
    else if (this.#mode === "stop") api.post(pathOf(this.#draft.id, "stop")).catch(this.#fail);
    else this.#send();
    this.focus();
  }

  async #send() {
    const draft = this.#draft;
    const isOnShow = () => draft === this.#draft && !this.#signal.aborted;
    // The first words may be typed before the models have come.
    if (!this.#models.isLoaded) await this.#models.first;
    if (!isOnShow() || !this.#canSend) return;
    fill(this.#problem);
    try {
      if ((await draft.send(this.#models.choice)) && isOnShow()) this.#onSent();
    } catch (error) {
      const text = `Your message was not sent. ${error.message}`;
      if (isOnShow()) this.#tell(text);
      else toast(text, "bad");
    }
  }

  #choose() {
    const draft = this.#draft;
    // Another model may lack the level, and `show` then finds its default.
    this.#models.show(this.#models.choice);
    draft.set({ choice: this.#models.choice });
    if (!draft.isNew) api.patch(pathOf(draft.id), draft.choice).catch(this.#fail);
  }

  #pick() {
    this.#attach(this.#picker.files);
    this.#picker.value = "";
    this.focus();
  }

  /** Office programs offer a picture of the text that was copied, and then the text is what is meant. */
  #paste(event) {
    const { files, types } = event.clipboardData;
    if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    this.#attach(files);
  }

  #attach(files) {
    const { file_bytes, most_files } = this.#models.limits;
    if (!this.#models.takesFiles) return this.#tell(WORDS.noFiles);
    const draft = this.#draft;
    const refusals = [];
    for (const file of files) {
      const held = draft.uploads.length + draft.transfers.filter(({ error }) => !error).length;
      if (held >= most_files) {
        refusals.push(`A message can have ${count(most_files, "file")}, so those from ${file.name} on were left out.`);
        break;
      }
      if (file.size <= file_bytes) draft.attach(file);
      else refusals.push(`${file.name} is too large: a file can be ${bytes(file_bytes)} at most.`);
    }
    this.#tell(...refusals);
  }

  #fail = (error) => this.#tell(error.message);

  #tell(...problems) {
    const dismiss = iconButton("Dismiss", "close", { onclick: () => (this.#tell(), this.focus()) });
    fill(this.#problem, problems.length > 0 && notice("bad", problems.map((text) => h("p", null, text))));
    this.#problem.firstChild?.append(dismiss);
  }
}
