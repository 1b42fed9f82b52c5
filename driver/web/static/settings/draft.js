// The saved settings, and the edits to them that are not saved yet.

export const KINDS = {
  profiles: { title: "AI profiles", noun: "profile", icon: "chat" },
  ioservers: { title: "I/O servers", noun: "I/O server", icon: "plug" },
};

/** A profile or an I/O server. Only `changes` are sent, so that what the page cannot see stays as it is. */
export class Item {
  changes = {};
  /** By option; "" holds one that is about the whole. */
  problems = {};
  /** What the editor remembers between drawings. */
  ui = {};

  constructor(kind, saved, isNew = false) {
    Object.assign(this, { kind, name: saved.name, isNew, saved: { values: {}, secrets: {}, others: [], ...saved } });
  }

  get href() {
    return `#/settings/${this.kind}/${this.name}`;
  }

  get isChanged() {
    return this.isNew || Object.keys(this.changes).length > 0;
  }

  value(option) {
    return this.changes[option] ?? this.saved.values[option] ?? "";
  }

  isOn(option) {
    return this.value(option) === "true";
  }

  /** Empty text means the default. For a stored secret it means removal. */
  set(option, text) {
    const isAsSaved = !this.saved.secrets[option] && text.trim() === (this.saved.values[option] ?? "");
    if (isAsSaved) delete this.changes[option];
    else this.changes[option] = text;
    delete this.problems[option];
  }
}

const names = (items) => items.map((item) => item.name);

export class Draft {
  /** `state` is the driver's answer. */
  constructor(state) {
    this.state = state;
    for (const kind in KINDS) this[kind] = (state[kind] ?? []).map((saved) => new Item(kind, saved));
    if (state.fault) this.blame([state.fault]);
  }

  get items() {
    return Object.keys(KINDS).flatMap((kind) => this[kind]);
  }

  get isChanged() {
    return this.items.some((item) => item.isChanged) || Object.keys(KINDS).some((kind) => this.#isRearranged(kind));
  }

  find(kind, name) {
    return this[kind]?.find((item) => item.name === name);
  }

  users(profile) {
    return this.ioservers.filter((server) => server.value("profile").toLowerCase() === profile.name);
  }

  remove(item) {
    this[item.kind] = this[item.kind].filter((other) => other !== item);
  }

  move(item, to) {
    this.remove(item);
    this[item.kind].splice(to, 0, item);
  }

  toJSON() {
    const edits = Object.keys(KINDS).map((kind) => [kind, this[kind].map(asEdit)]);
    return { version: this.state.version, ...Object.fromEntries(edits) };
  }

  /** Puts each problem at its field, and returns those that have none. */
  blame(problems) {
    for (const item of this.items) item.problems = {};
    return problems.filter(({ kind, name, option, text }) => {
      const item = kind && this.find(kind, name);
      if (item) item.problems[option] = text;
      return !item;
    });
  }

  /** The same edits, on files that have changed since. */
  on(state) {
    const next = new Draft(state);
    for (const kind in KINDS) {
      const before = names(this.state[kind] ?? []);
      const isGone = (item) => before.includes(item.name) && (this.find(kind, item.name)?.isNew ?? true);
      next[kind] = next[kind].filter((item) => !isGone(item));
      for (const item of this[kind]) {
        // If one of the same name has been added to the file meanwhile, its settings and its key must not be lost.
        const saved = next.find(kind, item.name);
        if (saved) for (const [option, text] of Object.entries(item.changes)) saved.set(option, text);
        else if (item.isNew) next[kind].push(item);
      }
      const place = (item) => names(this[kind]).indexOf(item.name) + 1 || Number.MAX_SAFE_INTEGER;
      if (this.#isRearranged(kind)) next[kind].sort((one, other) => place(one) - place(other));
    }
    return next;
  }

  #isRearranged(kind) {
    return String(names(this[kind])) !== String(names(this.state[kind] ?? []));
  }
}

export const asEdit = ({ name, isNew, changes }) => ({ name, is_new: isNew, changes });
