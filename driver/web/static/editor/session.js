// Undoing, saving, discarding and closing the open project.

import { action, announce, chosen, confirmed, toast } from "../lib/ui.js";

export function sessionOf(draft) {
  // What is typed but not yet entered belongs to what the person means to save.
  const enter = () =>
    document.activeElement.closest(".attributes") && document.activeElement.dispatchEvent(new Event("change"));

  // Each choice is about the version that was on show when it was offered.
  async function resolveConflict() {
    const version = await draft.settled();
    const text = "Something else has changed the project's file. Either that change or your edits will be lost.";
    const choice = await chosen(
      "The file has changed",
      text,
      ["Load the file", "danger"],
      ["Save mine over it", "danger"],
    );
    if (choice === "Load the file") await draft.ask("discard", { version });
    else if (choice) await draft.ask("save", { version, overwrite: true }).then(() => toast("Saved"));
    return Boolean(choice);
  }

  async function save(version = draft.open.version) {
    enter();
    try {
      await draft.ask("save", { version });
    } catch (error) {
      if (error.code === "busy") return resolveConflict();
      throw error;
    }
    toast("Saved");
    return true;
  }

  async function discard() {
    const version = await draft.settled();
    const text = "The project goes back to its saved file. Your edits and the Assistant's will be lost.";
    if (await confirmed("Discard the unsaved edits?", text, "Discard")) await draft.ask("discard", { version });
  }

  async function close() {
    if (draft.isDirty) {
      const version = await draft.settled();
      const text = "The project has edits that are not saved.";
      const choice = await chosen("Save before closing?", text, ["Discard", "danger"], ["Save", "primary"]);
      if (!choice || (choice === "Save" && !(await save(version)))) return;
      if (choice === "Discard") await draft.ask("discard", { version });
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
    save: action(() => save()),
    discard: action(discard),
    close: action(close),
    resolveConflict: action(resolveConflict),
    undo: travel("undo", "Undone"),
    redo: travel("redo", "Redone"),
  };
}
