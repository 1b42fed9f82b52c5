// The page's objects as a tree, from back to front.

import { h, newId } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { Keyed, setText } from "../lib/keyed.js";
import { iconOf, labelOf } from "./catalog.js";
import { toggled } from "./gestures.js";

export function outline(draft, canvas, signal) {
  const prefix = newId();
  const folded = new Set();
  const tree = h("div", {
    role: "tree",
    tabindex: 0,
    "aria-label": "Objects",
    "aria-multiselectable": true,
    onkeydown,
    onclick,
  });
  const empty = h("p", { class: "hint" }, "This page has no objects yet. Choose Add to place one.");
  const list = new Keyed(tree, row);
  let [rows, active, anchor, followed] = [[], null, null, ""];

  function row({ key, node: { type } }) {
    const [name, kind, fold] = [
      h("span", { class: "name" }),
      h("span", { class: "hint" }, type),
      h("span", { class: "fold" }),
    ];
    const node = h(
      "div",
      { role: "treeitem", id: `${prefix}-${key}`, "data-of": key },
      fold,
      icon(iconOf(type)),
      name,
      kind,
    );
    let shown = {};
    function update({ node: object, ...state }) {
      if (object === shown.object && Object.keys(state).every((name) => state[name] === shown[name])) return;
      shown = { object, ...state };
      setText(name, labelOf(object));
      if (object.children.length && !fold.firstChild) fold.append(icon("right"));
      node.style.setProperty("--level", state.level);
      node.classList.toggle("active", state.isActive);
      Object.assign(node, { ariaLevel: state.level, ariaPosInSet: state.place, ariaSetSize: state.among });
      Object.assign(node, {
        ariaSelected: state.isSelected,
        ariaExpanded: object.children.length ? state.isOpen : null,
      });
    }
    return { node, update };
  }

  function draw() {
    const selected = new Set(draft.selection);
    const isNew = followed !== (followed = draft.selection.join());
    if (isNew && selected.size) {
      if (!selected.has(active) && document.activeElement !== tree) anchor = active = draft.selection.at(-1);
      if (!draft.index.has(active) || (selected.size === 1 && document.activeElement !== tree))
        active = draft.selection[0];
      for (const node of draft.ancestorsOf(draft.selection.at(-1))) folded.delete(node.key);
    }
    const rowsOf = (parent, level) =>
      parent.children.flatMap((node, at) => {
        const { key } = node;
        const own = { key, node, level, place: at + 1, among: parent.children.length, isOpen: !folded.has(key) };
        return [{ ...own, isSelected: selected.has(key) }, ...(own.isOpen ? rowsOf(node, level + 1) : [])];
      });
    const was = Math.max(0, placeOf(active));
    rows = draft.page ? rowsOf(draft.nodeOf(draft.page), 1) : [];
    if (placeOf(active) < 0) active = rows[Math.min(was, rows.length - 1)]?.key;
    list.show(rows.map((each) => ({ ...each, isActive: each.key === active })));
    tree.setAttribute("aria-activedescendant", active ? `${prefix}-${active}` : "");
    empty.hidden = rows.length > 0 || !draft.page;
    if (isNew && selected.size) scroll();
  }

  const placeOf = (key) => rows.findIndex((each) => each.key === key);
  const scroll = () => document.getElementById(`${prefix}-${active}`)?.scrollIntoView({ block: "nearest" });

  function choose(key, { shiftKey, toggles, keeps }) {
    if (!key) return;
    active = key;
    if (!shiftKey || placeOf(anchor) < 0) anchor = key;
    const [from, to] = [placeOf(anchor), placeOf(key)].sort((a, b) => a - b);
    if (!keeps)
      draft.select(toggles ? toggled(draft.selection, key) : rows.slice(from, to + 1).map((each) => each.key));
    draw();
    scroll();
    canvas.reveal();
  }

  function fold(key) {
    if (!folded.delete(key)) folded.add(key);
    draw();
  }

  function onclick({ target, shiftKey, ctrlKey, metaKey }) {
    const key = target.closest("[role=treeitem]")?.dataset.of;
    if (target.closest(".fold") && draft.nodeOf(key).children.length) fold(key);
    else choose(key, { shiftKey, toggles: ctrlKey || metaKey });
  }

  function onkeydown(event) {
    const at = placeOf(active);
    if (at < 0 || event.altKey) return;
    const { key, node, isOpen, level } = rows[at];
    const go = (other) => choose(other?.key, { shiftKey: event.shiftKey, keeps: event.ctrlKey || event.metaKey });
    // The first press only takes up where the cursor stands.
    const step = draft.selection.length || event.ctrlKey ? 1 : 0;
    const work = {
      ArrowDown: () => go(rows[at + step]),
      ArrowUp: () => go(rows[at - step]),
      Home: () => go(rows[0]),
      End: () => go(rows.at(-1)),
      ArrowRight: () => (isOpen ? go(node.children[0]) : fold(key)),
      ArrowLeft: () => (isOpen && node.children.length ? fold(key) : level > 1 && go(draft.parentOf(key))),
      " ": () => choose(key, { toggles: true }),
    }[event.key];
    if (!work) return;
    event.preventDefault();
    work();
  }

  draft.on("change", draw, signal);
  draw();
  return h("section", { class: "outline" }, h("header", null, h("h2", null, "Objects")), empty, tree);
}
