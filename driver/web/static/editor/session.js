// Undoing, saving, discarding and closing the open project.

import { h } from "../lib/dom.js";
import { action, announce, button, confirmed, dialog, toast } from "../lib/ui.js";

/** Resolves to the label that was chosen, or to "". Each choice is [label, kind]. */
function chosen(title, text, ...choices) {
  const buttons = choices.map(([label, kind]) => button(label, { type: "submit", value: label, kind }));
  const actions = h("div", { class: "actions" }, button("Cancel", { type: "submit", autofocus: true }), buttons);
  const form = h("form", { method: "dialog", class: "stack" }, h("p", null, text), actions);
  const node = dialog(title, form, { style: { "--width": "32rem" } });
  return new Promise((resolve) => node.addEventListener("close", () => resolve(node.returnValue)));
}

export function sessionOf(draft) {
  // What is typed but not yet entered belongs to what the person means to save.
  const enter = () =>
    document.activeElement.closest(".attributes") && document.activeElement.dispatchEvent(new Event("change"));

  async function resolveConflict() {
    const text = "Something else has changed the project's file. Either that change or your edits will be lost.";
    const choice = await chosen(
      "The file has changed",
      text,
      ["Load the file", "danger"],
      ["Save mine over it", "danger"],
    );
    if (choice === "Load the file") await draft.ask("discard");
    else if (choice) await draft.ask("save", { overwrite: true }).then(() => toast("Saved"));
    return Boolean(choice);
  }

  async function save() {
    enter();
    try {
      await draft.ask("save");
    } catch (error) {
      if (error.code === "busy") return resolveConflict();
      throw error;
    }
    toast("Saved");
    return true;
  }

  async function discard() {
    const text = "The project goes back to its saved file. Your edits and the Assistant's will be lost.";
    if (await confirmed("Discard the unsaved edits?", text, "Discard")) await draft.ask("discard");
  }

  async function close() {
    if (draft.isDirty) {
      const text = "The project has edits that are not saved.";
      const choice = await chosen("Save before closing?", text, ["Discard", "danger"], ["Save", "primary"]);
      if (!choice || (choice === "Save" && !(await save()))) return;
      if (choice === "Discard") await draft.ask("discard");
    }
    await draft.ask("close");
  }

  // Not actions, since each of several quick presses counts.
  const travel = (verb, said) => () =>
    (draft.open[`can_${verb}`] || (verb === "undo" && draft.isDirty)) &&
    draft.ask(verb).then(
      () => announce(said),
      (error) => toast(error.message, "bad"),
    );

  return {
    save: action(save),
    discard: action(discard),
    close: action(close),
    resolveConflict: action(resolveConflict),
    undo: travel("undo", "Undone"),
    redo: travel("redo", "Redone"),
  };
}
