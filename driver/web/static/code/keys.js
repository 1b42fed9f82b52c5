// The keys that the text field would not handle as a code editor does.

const MODIFIERS = ["Shift", "Control", "Alt", "Meta"];

/** Tab moves on after Escape, and for one who only tabs through, so the keyboard is never trapped. */
export function handleKeys(editor) {
  const { field } = editor;
  let isTabFree = true;
  const holdTab = () => (isTabFree = false);
  field.addEventListener("blur", () => (isTabFree = document.activeElement !== field));
  field.addEventListener("click", holdTab);

  field.addEventListener("keydown", (event) => {
    const { key, shiftKey, altKey } = event;
    if (event.isComposing || MODIFIERS.includes(key)) return;
    const isCommand = (event.ctrlKey || event.metaKey) && !altKey;
    if (key !== "Tab") isTabFree = key === "Escape";
    if (key === "Tab" && !isTabFree && !isCommand && !altKey) indent(editor, shiftKey);
    else if (isCommand && /^[zy]$/i.test(key)) editor.travel(shiftKey || /y/i.test(key) ? "redo" : "undo");
    else return;
    event.preventDefault();
  });

  field.addEventListener("beforeinput", (event) => {
    const { inputType } = event;
    if (inputType === "insertLineBreak") breakLine(editor);
    else if (inputType.startsWith("history")) editor.travel(inputType === "historyUndo" ? "undo" : "redo");
    else return;
    event.preventDefault();
  });
  return { holdTab };
}

const lineStart = (text, offset) => offset && text.lastIndexOf("\n", offset - 1) + 1;

function breakLine(editor) {
  const { value, selectionStart: start, selectionEnd: end } = editor.field;
  editor.replace(`\n${value.slice(lineStart(value, start), start).match(/^[ \t]*/)[0]}`, start, end);
}

/** By what the file already uses. */
function indent(editor, isBack) {
  const { value, selectionStart: start, selectionEnd: end } = editor.field;
  const unit = value.match(/^(?:\t| {2}(?: {2})?)(?=[^\s*])/m)?.[0] ?? "    ";
  if (!isBack && !value.slice(start, end).includes("\n")) return editor.replace(unit, start, end);
  const from = lineStart(value, start);
  const to = `${value}\n`.indexOf("\n", Math.max(start, end - 1));
  const old = value.slice(from, to);
  const step = new RegExp(`^(?:\t| {1,${unit === "\t" ? 4 : unit.length}})`);
  const text = old.split("\n").map((line) => (isBack ? line.replace(step, "") : line && unit + line)).join("\n");
  editor.replace(text, from, to, "select");
  if (start === end) editor.select(Math.max(from, start + text.length - old.length));
}
