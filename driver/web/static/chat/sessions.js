// The list of a person's conversations.

import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { siteTime } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { Keyed, setText } from "../lib/keyed.js";
import { watch } from "../lib/live.js";
import {
  action, announce, ask, button, confirmed, field, iconButton, searchBox, spinner, stepThrough,
} from "../lib/ui.js";
import { finding } from "../lib/words.js";
import { isRunning, pathOf } from "./conversation.js";
import { Draft } from "./draft.js";

const DAY = 86_400_000;
const MARKS = { error: ["Failed", "alert"], stopped: ["Stopped", "stop"] };
const dayOf = (instant) => siteTime(instant, { dateStyle: "long" });
const titleOf = (session) => session.title || "New conversation";

export class Sessions {
  /** The id of the conversation on show, unless that is the new one. */
  current;
  #all = null;
  #search = searchBox("Search conversations", "Search", () => this.#render());
  #days = h("div", { class: "days", onkeydown: (event) => stepThrough(this.#openers, event) });
  #remark = h("div", { class: "remark hint", role: "status" });
  #list = new Keyed(this.#days, ({ key }) => this.#day(key));
  #onOpen; #onDelete; #new;

  constructor({ signal, onOpen, onNew, onDelete }) {
    this.#onOpen = onOpen;
    this.#onDelete = onDelete;
    this.#new = button("New conversation", { icon: "plus", onclick: onNew });
    this.#days.addEventListener("focusin", ({ target }) => this.#enter(target.closest("li")));
    this.node = h(
      "nav",
      { class: "sessions", "aria-label": "Conversations" },
      h("div", { class: "top" }, this.#new),
      this.#search.node,
      this.#remark,
      this.#days,
    );
    watch("conversations", {}, {
      signal,
      onData: (all) => {
        this.#all = all;
        this.#render();
      },
      onError: (error) => fill(this.#remark, error.message),
    });
  }

  find(id) {
    return this.#all?.find((session) => session.id === id);
  }

  lacks(id) {
    return this.#all !== null && !this.find(id);
  }

  mark(id) {
    this.current = id;
    this.#render();
  }

  #render() {
    if (!this.#all) return;
    const typed = this.#search.input.value.trim();
    const fits = finding(typed);
    const found = this.#all.filter((session) => fits(titleOf(session)));
    const names = { [dayOf(Date.now() - DAY)]: "Yesterday", [dayOf(Date.now())]: "Today" };
    const days = new Map();
    // The way back to a new conversation that was left half written.
    const unsent = Draft.of();
    const title = unsent.text.trim().slice(0, 80);
    if (this.current && !unsent.isEmpty) days.set("Not sent yet", [{ key: "", title }]);
    for (const session of found) {
      const date = dayOf(session.updated);
      const day = names[date] ?? date;
      if (!days.has(day)) days.set(day, []);
      days.get(day).push({ ...session, key: session.id });
    }
    this.#list.show([...days].map(([key, sessions]) => ({ key, sessions })));
    const absence = typed ? "No title matches." : "Your conversations will be kept here.";
    setText(this.#remark, found.length ? "" : absence);
    const rows = this.#rows;
    const focused = rows.find((row) => row.contains(document.activeElement));
    this.#enter(focused ?? rows.find((row) => row.firstChild.ariaCurrent) ?? rows[0]);
  }

  get #rows() {
    return [...this.#days.querySelectorAll("li")];
  }

  get #openers() {
    return this.#rows.map((row) => row.firstChild);
  }

  /** Tab stops at one row alone, and the arrow keys reach the others. */
  #enter(row) {
    for (const control of this.#days.querySelectorAll("button[tabindex='0']")) control.tabIndex = -1;
    for (const control of row?.children ?? []) control.tabIndex = 0;
  }

  #day(name) {
    const list = h("ul", { "aria-label": name });
    const rows = new Keyed(list, (session) => this.#row(session));
    return { node: h("div", null, h("h2", null, name), list), update: ({ sessions }) => rows.show(sessions) };
  }

  #row({ id }) {
    let shown = {};
    const opener = h("button", { type: "button", class: "opener", tabindex: -1, onclick: () => this.#onOpen(id) });
    const controls = id && [
      iconButton("Rename", "edit", { tabindex: -1, onclick: () => rename(shown) }),
      iconButton("Delete", "trash", { tabindex: -1, onclick: action(() => this.#delete(shown)) }),
    ];
    const update = (session) => {
      const title = titleOf(session);
      opener.ariaCurrent = id && id === this.current ? "true" : null;
      if (session.title !== shown.title || session.status !== shown.status) {
        fill(opener, h("bdi", null, title), statusMark(session));
        opener.title = title;
        for (const control of controls ?? []) control.ariaLabel = `${control.title} ${title}`;
      }
      shown = session;
    };
    return { node: h("li", null, opener, controls), update };
  }

  async #delete(session) {
    const warning = `“${titleOf(session)}” and its files will be deleted. This cannot be undone.`;
    if (!(await confirmed("Delete this conversation?", warning, "Delete"))) return;
    await this.#onDelete(session.id);
    announce("Deleted.");
    this.#new.focus();
  }
}

function statusMark(session) {
  if (isRunning(session)) return spinner("Answering");
  const [label, name] = MARKS[session.status] ?? [];
  const attributes = { class: `mark ${session.status}`, role: "img", "aria-label": label, title: label };
  return label && h("span", attributes, icon(name));
}

function rename(session) {
  const title = h("input", { value: session.title, required: true, autofocus: true });
  ask("Rename this conversation", field("Title", title), "Rename", (close) =>
    api.patch(pathOf(session.id), { title: title.value.trim() }).then(close),
  );
  title.select();
}
