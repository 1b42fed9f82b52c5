// Saving, closing and making files, with the questions that each may need.

import { h } from "../lib/dom.js";
import { announce, ask, chosen, confirmed, field, LITERAL } from "../lib/ui.js";
import { close, obtain, order } from "./files.js";

const [MINE, THEIRS] = ["Overwrite it", "Use the disk's text"];

/** Returns whether it was saved. */
export async function save(file, heard = file.heard) {
  try {
    await order("save", file, heard);
  } catch (error) {
    if (error.code !== "busy" || !error.message.includes("on disk")) throw error;
    if (!(await settle(file))) return false;
  }
  announce(`Saved ${file.name}`);
  return true;
}

/** For a file that changed underneath. Returns whether this text was saved over it. */
export async function settle(file) {
  const { heard } = file;
  const text =
    `Something else wrote ${file.name} after you began to edit. Overwriting loses that change. ` +
    "If you use the disk's text, Undo brings yours back.";
  const choice = await chosen("The file has changed on disk", text, [THEIRS], [MINE, "danger"]);
  if (choice) await (choice === MINE ? order("save", file, heard, { overwrite: true }) : order("revert", file, heard));
  return choice === MINE;
}

export async function discard(file) {
  const { heard } = file;
  const text = `${file.name} goes back to its saved text. Undo brings your changes back.`;
  if (await confirmed("Discard the changes?", text, "Discard")) await order("revert", file, heard);
}

export async function closeAsking(file) {
  const { heard } = file;
  const isBlank = file.told.is_new && !file.lines.join("");
  if (!file.isUnsaved || isBlank) return close(file, heard, isBlank);
  const choice = await chosen(
    "Save before closing?",
    `${file.name} has unsaved changes.`,
    ["Discard", "danger"],
    ["Save", "primary"],
  );
  if (choice === "Discard" || (choice && (await save(file, heard)))) await close(file, heard, choice === "Discard");
}

export function newFile({ rules = [], types = [] }, onMade) {
  const running = rules.length ? ` aigen runs the rules in ${rules.join(", ")}.` : "";
  const hint = `It is written when you save it.${running} Types: ${types.join(" ")}`;
  const placeholder = rules[0]?.includes("*") ? rules[0].replace("**/", "").replaceAll("*", "garden") : "notes.txt";
  const name = h("input", { placeholder, required: true, autofocus: true, ...LITERAL });
  ask("New file", field("Folder and name", name, hint), "Create", async (done) => {
    const file = await obtain("create", name.value);
    done();
    onMade(file);
  });
}

export function goToLine(editor) {
  const line = h("input", { type: "number", min: 1, required: true, autofocus: true });
  ask("Go to line", field("Line", line, `From 1 to ${editor.file.lines.length}`), "Go", (done) => {
    done();
    editor.goTo(Number(line.value));
  });
}
