// The review of a file's unsaved changes.

import { fill, h } from "../lib/dom.js";
import { badge, button, dialog } from "../lib/ui.js";
import { patched } from "./diff.js";

const MOST_CHANGES = 100;
const MOST_LINES = 200;

export function review(file) {
  const body = h("div", { class: "stack", tabindex: -1 });
  const node = dialog(`Unsaved changes in ${file.name}`, body, { class: "code-review", style: { "--width": "56rem" } });
  let shown;
  function render() {
    if (file.changes === shown) return;
    shown = file.changes;
    if (!shown.length) return node.close();
    const more = shown.length - MOST_CHANGES;
    fill(
      body,
      shown.slice(0, MOST_CHANGES).map((change) => section(file, change)),
      more > 0 && h("p", { class: "hint" }, `And ${more} more, which are marked in the text.`),
    );
    body.focus();
  }
  file.addEventListener("change", render);
  node.addEventListener("close", () => file.removeEventListener("change", render));
  render();
}

function section(file, { at, lines, was, isAssisted }) {
  const rows = (tag, texts) => [
    texts.slice(0, MOST_LINES).map((text) => h(tag, null, text)),
    texts.length > MOST_LINES && h("p", { class: "hint" }, `${texts.length - MOST_LINES} more lines`),
  ];
  function takeBack() {
    const rest = patched(file.lines, { start: at, end: at + lines.length, lines: was });
    file.type(rest.length ? rest : [""]);
  }
  const back = button("Take back", {
    kind: "quiet",
    "aria-label": `Take back the change at line ${at + 1}`,
    onclick: takeBack,
  });
  const header = h("header", null, h("h3", null, `Line ${at + 1}`), isAssisted && badge("Assistant", "accent"), back);
  return h("section", null, header, h("div", { class: "mono" }, rows("del", was), rows("ins", lines)));
}
