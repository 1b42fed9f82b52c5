// Settings: #/settings/<kind>/<name>. A wide page shows the list beside the form, and a narrow one shows either.

import { api, events } from "../lib/api.js";
import { fill, h, stylesheet } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { action, button, confirmed, emptyState, loading, notice, tabs, toast } from "../lib/ui.js";
import { sentence } from "../lib/words.js";
import { Draft, KINDS } from "./draft.js";
import { form } from "./editors.js";
import { idOf } from "./fields.js";
import { guardLeaving } from "./leaving.js";
import { addButton, list, remove, rename } from "./list.js";
import { restartBanner } from "./restart.js";

await stylesheet(import.meta.resolve("./settings.css"));

const EMPTY = {
  profiles: ["No AI profiles yet", "A profile names a provider, its key, and the tools that its models may use."],
  ioservers: ["No I/O servers yet", "An I/O server lets rules send prompts, and read the answers, through datapoints."],
};

class Page {
  #banners = h("div", { class: "stack banners" });
  #tabs = h("div");
  #list = h("div", { class: "list" });
  #editor = h("form", { class: "card editor", novalidate: true, onsubmit: (event) => event.preventDefault() });
  #body = h("div");
  #bar = h("div", { class: "savebar", role: "region", "aria-label": "Unsaved changes" });
  #shown = null;
  #failure = null;
  #isSaving = false;
  #nextFocus = null;

  constructor(root, state, path) {
    Object.assign(this, { root, draft: new Draft(state), path, restarting: null });
    const title = h("h1", { id: "settings-title", tabindex: -1 }, "Settings");
    fill(root, h("div", { class: "page" }, title, this.#banners, this.#tabs, this.#body), this.#bar);
    this.redraw();
  }

  get #kind() {
    return Object.hasOwn(KINDS, this.path[0]) ? this.path[0] : "profiles";
  }

  get #named() {
    return this.draft.find(this.#kind, this.path[1]);
  }

  open(href, focus = "editor-title") {
    if (location.hash === href) return this.redraw(focus);
    this.#nextFocus = focus;
    location.hash = href;
  }

  navigate(path) {
    if (String(path) === String(this.path)) return;
    const left = this.path[0] === path[0] && this.path[1];
    this.path = path;
    this.root.scrollTop = 0;
    this.redraw(this.#nextFocus ?? (this.#named ? "editor-title" : left ? `open-${left}` : `tab-${this.#kind}`));
    this.#nextFocus = null;
  }

  /** Everything but the form, which is being typed in. */
  changed = () => this.#keepingFocus(() => this.#drawAround());

  redraw = (focus) =>
    this.#keepingFocus(() => {
      this.#drawBody();
      this.#drawAround();
    }, focus);

  /** Takes the files as they are now, and keeps the unsaved edits. */
  refresh(state) {
    if (this.restarting && this.restarting.run !== state.run) {
      this.restarting = null;
      toast("The driver has restarted");
    }
    if (state.unreadable && this.draft.isChanged) this.#failure = notice("bad", sentence(state.unreadable));
    else [this.draft, this.#failure] = [this.draft.on(state), null];
    this.redraw();
  }

  #reread = action(async () => this.refresh(await api.get("/settings")));

  #keepingFocus(draw, wanted) {
    const { activeElement: active } = document;
    const { selectionStart: start, selectionEnd: end } = active;
    const top = this.root.scrollTop;
    draw();
    this.root.scrollTop = top;
    if (wanted) return (document.getElementById(wanted) ?? document.getElementById("editor-title"))?.focus();
    if (active.isConnected) return;
    const heir = document.getElementById(active.id) ?? document.getElementById("settings-title");
    heir?.focus({ preventScroll: true });
    if (start != null) heir?.setSelectionRange?.(start, end);
  }

  #drawBody() {
    const kind = this.#kind;
    // With none in the address, the one on show stays there while the list is reordered.
    const stays = this.#shown?.kind === kind && this.draft.find(kind, this.#shown.name);
    const item = (this.#shown = this.#named || stays || this.draft[kind][0]);
    this.#body.className = item ? `panes ${this.#named ? "has-choice" : ""}` : "";
    if (this.draft.state.unreadable) {
      const again = button("Read again", { onclick: this.#reread });
      return fill(
        this.#body,
        emptyState(
          "alert",
          "The settings cannot be read",
          this.draft.state.unreadable,
          "Correct the file in a text editor. The driver goes on as it was started.",
          again,
        ),
      );
    }
    if (!item) return fill(this.#body, emptyState(KINDS[kind].icon, ...EMPTY[kind], addButton(this, kind, "primary")));
    const header = h(
      "header",
      null,
      h(
        "a",
        { class: "icon-button back", href: `#/settings/${kind}`, "aria-label": `Back to the ${KINDS[kind].title}` },
        icon("back"),
      ),
      h("h2", { id: "editor-title", tabindex: -1 }, item.name),
      item.isNew && button("Rename", { id: "rename", kind: "quiet", onclick: () => rename(this, item) }),
      button("Remove", {
        id: "remove",
        icon: "trash",
        kind: "quiet",
        "aria-label": `Remove ${item.name}`,
        onclick: () => remove(this, item),
      }),
    );
    fill(this.#editor, header, form({ item, draft: this.draft, changed: this.changed, redraw: this.redraw }));
    if (this.#editor.parentNode !== this.#body) fill(this.#body, this.#list, this.#editor);
  }

  #drawAround() {
    const [kind, { state }] = [this.#kind, this.draft];
    const banners = [
      state.fault &&
        notice(
          "bad",
          h("strong", null, "The saved files have a mistake, so the driver would not start. "),
          sentence(state.fault.whole),
        ),
      state.read_only?.[kind] &&
        notice("warning", h("strong", null, "Changes here cannot be saved. "), sentence(state.read_only[kind])),
      restartBanner(this),
    ].filter(Boolean);
    // Left alone if they say the same, or a screen reader would read them at every key.
    if (banners.map((banner) => banner.textContent).join("") !== this.#banners.textContent)
      fill(this.#banners, banners);
    const parts = tabs(
      "Settings",
      Object.entries(KINDS).map(([name, { title }]) => [title, `#/settings/${name}`, name === kind]),
    );
    Object.keys(KINDS).forEach((name, index) => (parts.children[index].id = `tab-${name}`));
    fill(this.#tabs, !state.unreadable && parts);
    fill(this.#list, this.draft[kind].length > 0 && list(this, kind, this.#shown));
    this.#drawBar();
  }

  #drawBar() {
    this.#bar.hidden = !this.draft.isChanged;
    if (this.#bar.hidden) this.#failure = null;
    const actions = h(
      "div",
      { class: "lead" },
      h("p", null, this.#isSaving ? "Saving…" : "Unsaved changes"),
      button("Discard", { id: "discard", onclick: this.#discard }),
      button("Save", { id: "save", kind: "primary", onclick: this.#save }),
    );
    if (this.#failure?.parentNode === this.#bar) this.#bar.lastChild.replaceWith(actions);
    else fill(this.#bar, this.#failure, actions);
  }

  #discard = action(async () => {
    if (!(await confirmed("Discard your changes?", "The settings go back to what is saved.", "Discard"))) return;
    this.draft = new Draft(this.draft.state);
    this.redraw("settings-title");
    await this.#reread();
  });

  #save = action(async () => {
    this.#failure = null;
    // What was typed during the save would be lost.
    this.#body.inert = this.#isSaving = true;
    this.changed();
    const answer = await api.put("/settings", this.draft).catch((error) => ({ error }));
    this.#body.inert = this.#isSaving = false;
    if (answer.problems) return this.#showProblems(answer.problems);
    if (answer.error) {
      const again =
        answer.error.code === "busy" && button("Merge with my edits", { id: "reread", onclick: this.#reread });
      this.#failure = notice("bad", h("div", { class: "lead" }, h("p", null, answer.error.message), again));
      return this.changed();
    }
    this.draft = new Draft(answer);
    toast("Saved");
    this.redraw("settings-title");
  });

  #showProblems(problems) {
    const loose = this.draft.blame(problems).map(({ text }) => sentence(text));
    this.#failure = notice("bad", "Nothing was saved. ", loose.join(" ") || "Correct what is marked, and save again.");
    const first = problems.find(({ kind, name }) => kind && this.draft.find(kind, name));
    if (first) this.open(this.draft.find(first.kind, first.name).href, idOf(first.option));
    else this.redraw();
  }
}

export default async function view(root, { signal, path }) {
  root.classList.add("settings");
  fill(root, loading());
  const page = new Page(root, await api.get("/settings", null, signal), path);
  guardLeaving(() => page.draft.isChanged, signal);
  const onOnline = async () => {
    const state = await api.get("/settings", null, signal).catch(() => null);
    if (state && state.run !== page.draft.state.run) page.refresh(state);
  };
  events.addEventListener("online", onOnline, { signal });
  return (place) => page.navigate(place.path);
}
