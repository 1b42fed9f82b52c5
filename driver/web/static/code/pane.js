// The file on show: its commands, what is the matter with it, its text and its errors.

import { fill, h, newId } from "../lib/dom.js";
import { setText } from "../lib/keyed.js";
import { action, button, iconButton, notice } from "../lib/ui.js";
import { discard, goToLine, save, settle } from "./commands.js";
import { Editor } from "./editor.js";
import { finder } from "./find.js";
import { Problems } from "./problems.js";
import { review } from "./review.js";

export function pane({ signal, onSaved }) {
  const editor = new Editor({ signal, onDraw });
  const [find, problems] = [finder(editor), new Problems(editor, signal)];
  const onFile = (command) => action(() => command(editor.file));
  const saveIt = action(async () => editor.file.isUnsaved && (await save(editor.file)) && onSaved());
  const shortcuts = { s: saveIt, f: find.open, g: () => goToLine(editor) };

  const [name, state, facts] = [
    h("bdi", { class: "path" }),
    h("span", { class: "badge" }),
    h("span", { class: "facts" }),
  ];
  const undo = iconButton("Undo", "undo", { onclick: () => editor.travel("undo") });
  const redo = iconButton("Redo", "redo", { onclick: () => editor.travel("redo") });
  const compare = iconButton("Review the changes", "eye", { onclick: onFile(review) });
  const revert = iconButton("Discard the changes", "trash", { onclick: onFile(discard) });
  const saver = button("Save", { kind: "primary", title: "Ctrl+S", onclick: saveIt });
  const search = iconButton("Find", "search", { title: "Find (Ctrl+F)", onclick: find.open });
  const position = h("button", { type: "button", title: "Go to line (Ctrl+G)", onclick: shortcuts.g });
  const help = h("span", { class: "help", id: newId() }, "Tab indents. Esc, then Tab, leaves the text.");
  const banner = h("div", { class: "banner" });
  editor.field.setAttribute("aria-describedby", help.id);
  const node = h(
    "div",
    { class: "pane" },
    h(
      "div",
      { class: "commands" },
      h("div", { class: "title" }, name, state),
      undo,
      redo,
      search,
      compare,
      revert,
      saver,
    ),
    banner,
    find.node,
    editor.node,
    problems.node,
    h("footer", null, position, problems.summary, help, facts),
  );

  document.addEventListener(
    "keydown",
    (event) => {
      const key = event.key?.toLowerCase();
      if (!(event.ctrlKey || event.metaKey) || event.altKey || event.shiftKey || !Object.hasOwn(shortcuts, key)) return;
      // Saving works from the Assistant's panel too, where the browser's own find is left alone.
      if (!node.offsetWidth || event.target.closest(key === "s" ? "dialog" : "dialog, .dock")) return;
      event.preventDefault();
      shortcuts[key]();
    },
    { signal },
  );

  function onDraw() {
    const { line, column } = editor.placeOf();
    setText(position, `Line ${line + 1}, column ${column + 1}`);
  }

  let said;
  function showBanner({ trouble, told, changes }) {
    const count = changes.filter(({ isAssisted }) => isAssisted).length;
    const kept =
      trouble?.code === "unreachable" ? "It is kept in this page, and sent when the driver is back." : trouble?.message;
    const notes = [
      trouble && ["warning", `The driver does not have your latest typing. ${kept}`],
      told.on_disk === "changed" && [
        "warning",
        "This file has changed on disk since you began to edit.",
        "Choose",
        settle,
      ],
      told.on_disk === "gone" && [
        "warning",
        "This file is gone from the disk, or can no longer be read. Save writes it again.",
      ],
      count && [
        "accent",
        `The Assistant made ${count > 1 ? `${count} changes` : "a change"}, not saved yet.`,
        "Review",
        review,
      ],
    ].filter(Boolean);
    if (said === (said = JSON.stringify(notes))) return;
    fill(
      banner,
      notes.map(([tone, text, verb, command]) =>
        notice(tone, h("span", null, text), verb && button(verb, { onclick: onFile(command) })),
      ),
    );
  }

  function show(file) {
    const { isUnsaved, told } = file;
    const hadFocus = node.contains(document.activeElement);
    editor.show(file);
    problems.show(file);
    showBanner(file);
    setText(name, file.name);
    setText(state, told.is_new ? "New" : isUnsaved ? "Unsaved" : "Saved");
    state.classList.toggle("warning", isUnsaved);
    setText(
      facts,
      [told.language, told.runners.length && `run by ${told.runners.join(" and ")}`, told.form]
        .filter(Boolean)
        .join(" · "),
    );
    undo.disabled = !file.canUndo;
    redo.disabled = !file.canRedo;
    saver.disabled = !isUnsaved;
    compare.disabled = !file.changes.length;
    revert.disabled = compare.disabled || told.is_new;
    if (hadFocus && (document.activeElement.disabled || !node.contains(document.activeElement))) editor.focus();
  }

  return { node, editor, show };
}
