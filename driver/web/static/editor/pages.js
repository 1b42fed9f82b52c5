// The project's pages.

import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { Keyed, setText } from "../lib/keyed.js";
import { action, announce, ask, badge, confirmed, field, iconButton } from "../lib/ui.js";
import { labelOf } from "./catalog.js";
import { newStep } from "./commands.js";
import { pagesOf, unusedId, within } from "./tree.js";

export function addPage(draft) {
  const edit = draft.editLater();
  askTitle("New page", "", "Add", async (title) => {
    const attributes = { title, id: unusedId(draft.index, "page") };
    const keys = await edit([{ op: "add", parent: draft.project?.key, type: "page", attributes }]);
    if (keys) draft.select([], keys[0]);
    return keys;
  });
}

/** The dialog stays open unless `take` resolves to something. */
function askTitle(heading, value, verb, take) {
  const input = h("input", { value, required: true, autofocus: true, autocomplete: "off" });
  ask(heading, field("Title", input), verb, async (close) => (await take(input.value.trim())) && close());
  input.select();
}

export function pageList(draft, signal) {
  const page = () => draft.nodeOf(draft.page);
  const first = () => draft.project.children.find(({ type }) => type === "page");
  const titling = (key, title) => [{ op: "set", key, attributes: { title } }];
  const neighbour = (way) => pagesOf(draft.project)[pagesOf(draft.project).indexOf(page()) + way];

  function rename() {
    const [{ key, attributes }, edit] = [page(), draft.editLater()];
    askTitle("Rename the page", attributes.title ?? "", "Rename", (title) => edit(titling(key, title)));
  }

  async function moveTo(other) {
    const index = draft.project.children.indexOf(other);
    if (index < 0 || !(await draft.edit([{ op: "move", key: draft.page, parent: draft.project.key, index }]))) return;
    announce(`It is now page ${pagesOf(draft.project).indexOf(page()) + 1}`);
  }

  async function duplicate() {
    const [step, title] = [newStep(), `${labelOf(page())} (copy)`];
    const keys = await draft.edit([{ op: "copy", key: draft.page }], step);
    if (keys && (await draft.edit(titling(keys[0], title), step))) draft.select([], keys[0]);
  }

  async function remove() {
    const [{ key }, edit] = [page(), draft.editLater()];
    const held = [...within(page())].length;
    const text = `${labelOf(page())} has ${count(held, "object")}. Undo brings it back.`;
    if (held && !(await confirmed("Delete this page?", text, "Delete"))) return;
    edit([{ op: "remove", key }]);
  }

  const tools = {
    rename: iconButton("Rename the page", "edit", { onclick: rename }),
    up: iconButton("Move the page up", "up", { onclick: action(() => moveTo(neighbour(-1))) }),
    down: iconButton("Move the page down", "down", { onclick: action(() => moveTo(neighbour(1))) }),
    start: iconButton("Open the project on this page", "star", {
      onclick: action(() => page() !== first() && moveTo(first())),
    }),
    copy: iconButton("Duplicate the page", "copy", { onclick: action(duplicate) }),
    remove: iconButton("Delete the page", "trash", { onclick: action(remove) }),
  };
  const bar = h("div", { class: "tools" }, Object.values(tools));
  const items = h("ul");
  const list = new Keyed(items, ({ key }) => {
    const [name, mark] = [h("span", { class: "name" }), badge("Start", "accent")];
    const opener = h("button", { type: "button", onclick: () => draft.select([], key) }, name, mark);
    function update(node) {
      setText(name, labelOf(node));
      mark.hidden = node !== first();
      opener.ariaCurrent = key === draft.page ? "page" : null;
    }
    return { node: h("li", null, opener), update };
  });

  function draw() {
    list.show(pagesOf(draft.project));
    bar.hidden = !draft.page;
    // Unlike `disabled`, this leaves the focus where it is.
    tools.up.ariaDisabled = !neighbour(-1);
    tools.down.ariaDisabled = !neighbour(1);
    tools.start.ariaPressed = page() === first();
  }

  draft.on("change", draw, signal);
  draw();
  const head = h(
    "header",
    null,
    h("h2", null, "Pages"),
    iconButton("Add a page", "plus", { onclick: () => addPage(draft) }),
  );
  return h("section", { class: "page-list", "aria-label": "Pages" }, head, items, bar);
}
