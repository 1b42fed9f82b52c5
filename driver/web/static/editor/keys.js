// The editor's keys, and the dialog that lists them.

import { h } from "../lib/dom.js";
import { dialog } from "../lib/ui.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const LISTED = [
  ["Arrows", "Move by the grid, on the canvas"],
  ["Shift + arrows", "Resize"],
  ["Alt + arrows, or Alt + drag", "The same, by single pixels"],
  ["Shift + click, or Shift + drag", "Add to the selection"],
  ["Escape", "Select the container, or cancel a drag"],
  ["Enter", "Go to the attributes"],
  ["Ctrl + A", "Select all beside the selection"],
  ["Ctrl + D", "Duplicate"],
  ["Delete", "Delete"],
  ["Page Up, Page Down", "Forward or backward; with Shift, all the way"],
  ["Ctrl + Z, Ctrl + Shift + Z", "Undo, redo"],
  ["Ctrl + S", "Save"],
  ["+, −, 0, or Ctrl + wheel", "Zoom in, out, to fit"],
];

export function showKeys() {
  const rows = LISTED.map(([keys, what]) => h("tr", null, h("th", { scope: "row" }, keys), h("td", null, what)));
  const hint = h("p", { class: "hint" }, "On a Mac, use Command for Ctrl.");
  dialog("Keys", [h("table", { class: "table editor-keys" }, h("tbody", null, rows)), hint], {
    style: { "--width": "36rem" },
  });
}

export function followKeys(root, { draft, canvas, commands, session, toAttributes }, signal) {
  function wanted({ key, target, shiftKey, altKey, ctrlKey, metaKey }) {
    const chord = (ctrlKey || metaKey) && !altKey && key.toLowerCase();
    if (chord === "s") return session.save;
    if (!(root.contains(target) || target === document.body) || target.matches("input[type=text], textarea"))
      return null;
    if (chord === "z" || chord === "y") return shiftKey || chord === "y" ? session.redo : session.undo;
    if (!target.matches(".stage, [role=tree]") || !draft.page) return null;
    if (chord) return { a: () => commands.selectAll(), d: () => commands.duplicate() }[chord];
    const zoom = {
      "+": () => canvas.step(1),
      "=": () => canvas.step(1),
      "-": () => canvas.step(-1),
      0: () => canvas.fit(),
    };
    if (key in zoom || !draft.selection.length) return zoom[key];
    if (key in ARROWS && target === canvas.node) {
      return () => commands.nudge(...ARROWS[key].map((way) => way * (altKey ? 1 : canvas.grid)), shiftKey);
    }
    return {
      Delete: () => commands.remove(),
      Backspace: () => commands.remove(),
      Escape: () => commands.selectParent(),
      Enter: toAttributes,
      PageUp: () => commands.restack(1, shiftKey),
      PageDown: () => commands.restack(-1, shiftKey),
    }[key];
  }

  function onKey(event) {
    const work = event.key && !event.defaultPrevented && !document.querySelector("dialog[open]") && wanted(event);
    if (!work) return;
    event.preventDefault();
    work();
  }

  addEventListener("keydown", onKey, { signal });
}
