// The projects, while none is open.

import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { ask, button, emptyState, field, LITERAL, notice } from "../lib/ui.js";
import { folded } from "../lib/words.js";

const SIZES = [
  ["Wall panel or tablet", 1024, 640],
  ["Desktop", 1280, 720],
  ["Phone", 390, 760],
];

export function clientLink(name) {
  const title = `Open ${name} as it is saved, and as occupants see it`;
  const href = `/client/${encodeURIComponent(name)}`;
  return h("a", { class: "icon-button", href, target: "_blank", "aria-label": title, title }, icon("eye"));
}

export function projectList(root, draft, signal) {
  const fault = h("div");
  const content = h("div");
  const create = () => button("New project", { icon: "plus", kind: "primary", onclick: () => askNew(draft) });
  const another = create();
  let shown;

  async function open(name) {
    fill(fault);
    try {
      await draft.ask("open", { name });
    } catch (error) {
      fill(fault, notice("bad", error.message));
    }
  }

  function card(name) {
    const opener = h("button", { type: "button", onclick: () => open(name) }, icon("layout"), h("span", null, name));
    return h("li", null, opener, clientLink(name));
  }

  function draw() {
    const { projects } = draft;
    if (shown === (shown = JSON.stringify(projects))) return;
    const about =
      "A project is a set of pages with switches, values, cameras and charts, for the people in the building.";
    const where = "Start one here, and the Assistant can fill it. Those in www/projects appear by themselves.";
    another.hidden = !projects.length;
    fill(
      content,
      projects.length
        ? h("ul", null, projects.map(card))
        : emptyState("layout", "No projects yet", about, where, create()),
    );
  }

  fill(
    root,
    h(
      "div",
      { class: "page stack project-list" },
      h("header", null, h("h1", { tabindex: -1 }, "Projects"), another),
      fault,
      content,
    ),
  );
  draft.on("change", draw, signal);
  draw();
}

function askNew(draft) {
  const asName = (text) => folded(text).match(/[a-z\d]+/g)?.join("-").slice(0, 60) ?? "";
  let isNamed = false;
  const name = h("input", { class: "mono", required: true, ...LITERAL, oninput: () => (isNamed = true) });
  const title = h("input", {
    required: true,
    autofocus: true,
    maxlength: 200,
    oninput: () => isNamed || (name.value = asName(title.value)),
  });
  const size = h(
    "select",
    null,
    SIZES.map(([label, width, height]) => h("option", null, `${label}, ${width} × ${height}`)),
  );
  const fields = [
    field("Title", title),
    field("Name", name, "Names its folder, and is part of its address."),
    field("Size", size, "Pages are scaled to the screen. You can change the size later."),
  ];
  ask("New project", fields, "Create", (close) => {
    const [, width, height] = SIZES[size.selectedIndex];
    return draft.ask("create", { name: name.value.trim(), title: title.value.trim(), width, height }).then(close);
  });
}
