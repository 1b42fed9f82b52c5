// The bar that finds a text, in any letter case.

import { fill, h } from "../lib/dom.js";
import { iconButton } from "../lib/ui.js";

export function finder(editor) {
  const input = h("input", { type: "search", "aria-label": "Find", placeholder: "Find", oninput: () => seek(0) });
  const count = h("span", { class: "hint", role: "status" });
  const node = h(
    "div",
    { class: "find", role: "search", hidden: true, onkeydown },
    input,
    count,
    iconButton("Previous match", "up", { onclick: () => seek(-1) }),
    iconButton("Next match", "down", { onclick: () => seek(1) }),
    iconButton("Close find", "close", { onclick: close }),
  );

  function onkeydown(event) {
    if (event.key === "Escape") close();
    else if (event.key === "Enter" && event.target === input) seek(event.shiftKey ? -1 : 1);
    else return;
    event.preventDefault();
  }

  /** A step of 0 stays on a match at the selection. */
  function seek(step) {
    const { value, selectionStart } = editor.field;
    const pattern = input.value && new RegExp(input.value.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi");
    const starts = pattern ? Array.from(value.matchAll(pattern), ({ index }) => index) : [];
    const ahead = starts.findIndex((start) => start >= selectionStart + (step > 0));
    const index = (Math.max(ahead, 0) - (step < 0) + starts.length) % starts.length;
    editor.sought = pattern ? { pattern, start: starts[index] } : null;
    fill(count, pattern && (starts.length ? `${index + 1} of ${starts.length}` : "No match"));
    if (starts.length) editor.select(starts[index], starts[index] + input.value.length);
    editor.draw();
  }

  function close() {
    node.hidden = true;
    editor.sought = null;
    editor.focus();
  }

  function open() {
    const { value, selectionStart, selectionEnd } = editor.field;
    const selected = value.slice(selectionStart, selectionEnd);
    if (/^.{1,200}$/.test(selected)) input.value = selected;
    node.hidden = false;
    input.focus();
    input.select();
    seek(0);
  }

  return { node, open };
}
