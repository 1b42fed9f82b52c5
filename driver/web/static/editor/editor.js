// The open project: its bars, its panels and its canvas.

import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { setText } from "../lib/keyed.js";
import { announce, badge, button, emptyState, iconButton, notice } from "../lib/ui.js";
import { attributePanel } from "./attributes.js";
import { Canvas } from "./canvas.js";
import { showPalette } from "./catalog.js";
import { Commands } from "./commands.js";
import { followPointer } from "./gestures.js";
import { followKeys, showKeys } from "./keys.js";
import { clientLink } from "./list.js";
import { outline } from "./outline.js";
import { addPage, pageList } from "./pages.js";
import { sessionOf } from "./session.js";

const NEWS = 8000;
const AUTHORS = { assistant: "The Assistant", mcp: "An MCP client" };

export function editor(root, draft, signal) {
  const canvas = new Canvas(draft, signal);
  const commands = new Commands(draft, canvas);
  const session = sessionOf(draft);
  const attributes = attributePanel(draft, commands, signal);
  const first = button("Add a page", { icon: "plus", kind: "primary", onclick: () => addPage(draft) });
  const noPages = emptyState("layout", "This project has no pages", first);
  const middle = h(
    "div",
    { class: "middle" },
    canvasBar(draft, canvas, commands, signal),
    noPages,
    canvas.node,
    news(draft, session, signal),
  );

  // Where there is no room for all three panels, one shows at a time.
  const body = h("div", { class: "workbench" });
  const switches = ["Pages", "Objects", "Attributes"].map((name) =>
    h("button", { type: "button", onclick: () => showPanel(name) }, name),
  );
  function showPanel(name) {
    body.dataset.panel = name;
    for (const each of switches) each.ariaPressed = each.textContent === name;
  }
  function toAttributes() {
    showPanel("Attributes");
    attributes.querySelector("input, select, textarea")?.focus();
  }
  const switcher = h("div", { class: "switcher", role: "group", "aria-label": "Panel on show" }, switches);
  fill(
    body,
    middle,
    switcher,
    h("div", { class: "lists" }, pageList(draft, signal), outline(draft, canvas, signal)),
    attributes,
  );
  showPanel("Attributes");

  const choose = button("Resolve…", { onclick: session.resolveConflict });
  const conflict = notice(
    "warning",
    h("div", { class: "row" }, h("span", null, "The project's file has changed since it was opened."), choose),
  );
  function draw() {
    conflict.hidden = !draft.open.changed_on_disk;
    noPages.hidden = Boolean(draft.page);
    canvas.node.hidden = !draft.page;
  }

  const node = h("div", { class: "project-editor" }, topBar(draft, session, signal), conflict, body);
  fill(root, node);
  draft.on("change", draw, signal);
  draw();
  canvas.draw();
  followPointer(draft, canvas, signal);
  followKeys(node, { draft, canvas, commands, session, toAttributes }, signal);
  canvas.node.addEventListener("dblclick", () => draft.selection.length && toAttributes());
  // The driver keeps the draft, so only what has not reached it can be lost.
  addEventListener("beforeunload", (event) => draft.isUnderWay && event.preventDefault(), { signal });
}

function topBar(draft, session, signal) {
  const { name } = draft.open;
  const [title, unsaved] = [h("h1", { tabindex: -1 }), badge("Unsaved", "warning")];
  const undo = iconButton("Undo", "undo", { onclick: session.undo });
  const redo = iconButton("Redo", "redo", { onclick: session.redo });
  const discard = button("Discard", { kind: "quiet", onclick: () => draft.isDirty && session.discard() });
  const save = button("Save", { kind: "primary", onclick: session.save, "aria-keyshortcuts": "Control+S" });
  function draw() {
    setText(title, draft.project.attributes.title || name);
    unsaved.hidden = !draft.isDirty;
    // Unlike `disabled`, this leaves the focus where it is.
    undo.ariaDisabled = !draft.open.can_undo;
    redo.ariaDisabled = !draft.open.can_redo;
    discard.ariaDisabled = !draft.isDirty;
    save.classList.toggle("primary", draft.isDirty);
  }
  draft.on("change", draw, signal);
  draw();
  const back = iconButton("Close the project", "back", { onclick: session.close });
  return h(
    "header",
    null,
    h("div", { class: "title" }, back, title, unsaved),
    h("div", { class: "tools" }, undo, redo, clientLink(name), discard, save),
  );
}

function canvasBar(draft, canvas, commands, signal) {
  const onChoice = (type) => commands.add(type).then(() => canvas.node.focus({ preventScroll: true }));
  const add = button("Add", { icon: "plus", "aria-haspopup": "dialog", onclick: () => showPalette(onChoice) });
  const fit = button("", {
    kind: "quiet zoom",
    title: "Zoom to fit",
    onclick: () => (canvas.isFitted ? canvas.zoomTo(1) : canvas.fit()),
  });
  const snap = iconButton("Snap to the grid", "grid", { onclick: () => canvas.toggleSnapping() });
  canvas.onZoom = () => {
    const [percent, next] = [
      `${Math.round(canvas.zoom * 100)}%`,
      canvas.isFitted ? "Show at real size" : "Zoom to fit",
    ];
    setText(fit, percent);
    Object.assign(fit, { title: next, ariaLabel: `${percent}: ${next}` });
    snap.ariaPressed = canvas.snaps;
  };
  const zoom = (label, name, way) => iconButton(label, name, { onclick: () => canvas.step(way) });
  const keys = iconButton("Keys", "keyboard", { onclick: showKeys });
  keys.classList.add("for-keys");
  const bar = h(
    "div",
    { class: "tools" },
    add,
    snap,
    zoom("Zoom out", "minus", -1),
    fit,
    zoom("Zoom in", "plus", 1),
    keys,
  );
  const draw = () => (bar.hidden = !draft.page);
  draft.on("change", draw, signal);
  draw();
  return bar;
}

/** Says for a while what someone else has just done. */
function news(draft, session, signal) {
  const node = h("div", { class: "news" });
  let timer, version;
  function tell({ detail: { by, summary } }) {
    const text = `${AUTHORS[by] ?? by} ${summary}`;
    version = draft.open.version;
    fill(node, icon("chat"), h("p", null, text), button("Undo that", { kind: "quiet", onclick: session.undo }));
    announce(text);
    clearTimeout(timer);
    timer = setTimeout(() => node.matches(":hover, :focus-within") || fill(node), NEWS);
  }
  draft.on("foreign", tell, signal);
  draft.on("change", () => draft.open.version !== version && fill(node), signal);
  return node;
}
