// The list of profiles or I/O servers, and adding, naming, moving and removing one.
// `page` is { draft, changed, open }.

import { h } from "../lib/dom.js";
import { announce, ask, badge, button, confirmed, dialog, field, iconButton, LITERAL, optionsOf } from "../lib/ui.js";
import { surfaceName, surfacesOf } from "./bundles.js";
import { Item, KINDS } from "./draft.js";
import { providerChoices, serverProfiles } from "./editors.js";

const NAMING = {
  profiles: "Letters, digits, _ and -. I/O servers refer to the profile by it.",
  ioservers: "Letters, digits, _ and -. Its datapoints start with it.",
};

function summary({ draft }, item) {
  if (item.kind === "ioservers")
    return `${item.value("profile") || "No profile"} · ${item.value("model") || "base"} model`;
  const provider = draft.state.forms.providers[item.value("provider")]?.label ?? "No provider";
  return `${provider} · ${surfacesOf(item).map(surfaceName).join(", ") || "not enabled"}`;
}

function mover(page, item, index, step) {
  const [way, total] = [step < 0 ? "up" : "down", page.draft.profiles.length];
  const isAtEnd = index + step < 0 || index + step >= total;
  const onclick = () => {
    if (isAtEnd) return;
    page.draft.move(item, index + step);
    page.changed();
    announce(`${item.name} is now ${index + step + 1} of ${total}`);
  };
  // Not `disabled`, which would drop the focus on reaching the end.
  return iconButton(`Move ${item.name} ${way}`, way, {
    id: `move-${way}-${item.name}`,
    "aria-disabled": isAtEnd,
    onclick,
  });
}

export function list(page, kind, current) {
  const items = page.draft[kind];
  const isOrdered = kind === "profiles" && items.length > 1;
  const row = (item, index) => {
    const isFaulty = Object.keys(item.problems).length > 0;
    const mark = isFaulty ? badge("Check", "bad") : item.isChanged && badge(item.isNew ? "New" : "Edited", "accent");
    const link = h(
      "a",
      { href: item.href, id: `open-${item.name}`, "aria-current": item === current ? "true" : null },
      h("span", { class: "name" }, h("strong", null, item.name), mark),
      h("span", { class: "hint" }, summary(page, item)),
    );
    return h(
      "li",
      null,
      link,
      isOrdered && h("div", { class: "movers" }, mover(page, item, index, -1), mover(page, item, index, 1)),
    );
  };
  return [
    h("ol", { "aria-label": KINDS[kind].title }, items.map(row)),
    addButton(page, kind),
    isOrdered &&
      h(
        "p",
        { class: "hint" },
        "The order is the priority: the Assistant starts with the first profile that is enabled for it.",
      ),
  ];
}

export const addButton = (page, kind, look) =>
  button(`Add ${KINDS[kind].noun}`, { id: "add", icon: "plus", kind: look, onclick: () => add(page, kind) });

function askName(page, kind, title, verb, { value, extra }, done) {
  const input = h("input", { value, autofocus: true, maxlength: 64, ...LITERAL });
  ask(title, [field("Name", input, NAMING[kind]), extra], verb, (close) => {
    const name = input.value.trim().toLowerCase();
    const isTaken = name !== value && page.draft.find(kind, name);
    if (/^[\w-]+$/.test(name) && !isTaken) return (close(), done(name));
    input.focus();
    throw new Error(isTaken ? `There is one named ${name} already.` : "Use only letters, digits, _ and -.");
  });
}

function add(page, kind) {
  const providers = kind === "profiles" && h("select", null, optionsOf(providerChoices(page.draft)));
  const extra = providers && field("Provider", providers);
  askName(page, kind, `New ${KINDS[kind].noun}`, "Add", { extra }, (name) => {
    const item = new Item(kind, { name }, true);
    item.changes = providers
      ? { provider: providers.value, manager: "true" }
      : { profile: serverProfiles(page.draft)[0]?.[0] ?? "" };
    page.draft[kind].push(item);
    page.open(item.href);
  });
}

/** Only until it is saved: datapoints, sessions and conversations then go by the name. */
export function rename(page, item) {
  askName(page, item.kind, `Rename ${item.name}`, "Rename", { value: item.name }, (name) => {
    if (item.kind === "profiles") for (const server of page.draft.users(item)) server.set("profile", name);
    item.name = name;
    delete item.problems[""];
    page.open(item.href);
  });
}

export async function remove(page, item) {
  const users = item.kind === "profiles" ? page.draft.users(item) : [];
  if (users.length) {
    const links = users.map((server, index) => [
      index > 0 && ", ",
      h("a", { href: server.href, onclick: () => node.close() }, server.name),
    ]);
    const node = dialog(
      `${item.name} is in use`,
      h("p", null, "First give these I/O servers another profile, or remove them: ", links, "."),
    );
    return;
  }
  const loss = {
    profiles: "When you save, its key and all its other settings are deleted from the file.",
    ioservers: "When you save, all its settings are deleted. After a restart, rules can no longer use its datapoints.",
  };
  if (!(await confirmed(`Remove ${item.name}?`, item.isNew ? "It has not been saved." : loss[item.kind], "Remove")))
    return;
  page.draft.remove(item);
  announce(`${item.name} removed`);
  page.open(`#/settings/${item.kind}`, "add");
}
