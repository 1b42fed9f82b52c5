// The Code Editor, whose address is #/code/<file>.

import { fill, h, stylesheet } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { action, button, emptyState, iconButton, toast } from "../lib/ui.js";
import { closeAsking, newFile } from "./commands.js";
import { events, files, obtain, ready } from "./files.js";
import { FileList, label } from "./list.js";
import { pane } from "./pane.js";
import { addressOf, wanted } from "./wanted.js";

await Promise.all(["code", "sheet"].map((name) => stylesheet(import.meta.resolve(`./${name}.css`))));

export default async function view(root, { signal, path }) {
  const open = (name) => obtain("open", name).then(pick, (error) => toast(error.message, "bad"));
  const onNew = () => newFile(list.known ?? {}, pick);
  const list = new FileList({ signal, onOpen: open, onNew, onClose: () => setListing(false) });
  const shown = pane({ signal, onSaved: () => list.load() });
  const strip = h("nav", { "aria-label": "Open files" });
  const opener = iconButton("Files", "menu", { class: "icon-button when-narrow", onclick: () => setListing(true) });
  const advice =
    "Choose a file from the list, or ask the Assistant to open one. Nothing takes effect until you save it.";
  const blank = emptyState("code", "No file is open", advice, button("New file", { icon: "plus", onclick: onNew }));
  const heading = h("h1", { class: "unseen when-narrow" }, "Code"); // the list's is then out of sight
  const work = h("div", { class: "work" }, h("header", null, heading, opener, strip), shown.node, blank);
  const node = h("div", { class: "code" }, list.node, work);
  let drawn;

  function setListing(isListing) {
    node.classList.toggle("listing", isListing);
    (isListing ? list : opener).focus();
  }

  function pick(file) {
    if (signal.aborted) return;
    wanted.set(file.name);
    // On a touch screen, the keyboard would cover the file.
    if (matchMedia("(pointer: fine)").matches) shown.editor.focus();
  }

  function tab(file, isCurrent) {
    const { name, isUnsaved } = file;
    const [own, folder] = label(name);
    const isAmbiguous = [...files.keys()].some(
      (other) => other !== name && `/${other}`.endsWith(`/${own.textContent}`),
    );
    const shut = action(async () => {
      await closeAsking(file);
      if (!files.has(name))
        (files.size ? strip.querySelector("[aria-current]") : blank.querySelector("button")).focus();
    });
    const attributes = { title: name, "aria-current": isCurrent ? "true" : null };
    const words = [own, isAmbiguous && folder, isUnsaved && h("span", { class: "unseen" }, "unsaved")];
    return h(
      "div",
      { class: isUnsaved ? "unsaved" : null },
      h("button", { type: "button", ...attributes, onclick: () => pick(file) }, words),
      h("button", { type: "button", "aria-label": `Close ${name}`, onclick: shut }, icon("close")),
    );
  }

  function render() {
    const file = files.get(wanted.name) ?? [...files.values()].at(-1);
    wanted.name = file?.name ?? "";
    [shown.node.hidden, blank.hidden] = [!file, Boolean(file)];
    node.classList.toggle("blank", !file);
    if (file) shown.show(file);
    if (file && wanted.line) shown.editor.reveal({ line: wanted.line - 1 });
    wanted.line = 0;
    if (
      drawn === (drawn = JSON.stringify([wanted.name, [...files.values()].map((each) => [each.name, each.isUnsaved])]))
    )
      return;
    const focused = [...strip.querySelectorAll("button")].indexOf(document.activeElement);
    fill(
      strip,
      [...files.values()].map((each) => tab(each, each === file)),
    );
    strip.querySelectorAll("button")[focused]?.focus();
    strip.querySelector("[aria-current]")?.parentNode.scrollIntoView({ block: "nearest", inline: "nearest" });
    list.mark(wanted.name);
    showAddress();
  }

  const showAddress = () => /^#\/code\b/.test(location.hash) && history.replaceState(null, "", addressOf(wanted.name));

  function navigate(place) {
    const name = place.path.join("/");
    if (files.has(name)) wanted.name = name;
    else if (name) open(name);
    render();
    showAddress();
  }

  await ready;
  if (signal.aborted) return;
  root.append(node);
  events.addEventListener("change", render, { signal });
  wanted.addEventListener("change", () => (node.classList.remove("listing"), render()), { signal });
  navigate({ path });
  return navigate;
}
