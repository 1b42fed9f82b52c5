// #/projects: the project that is open in the driver, or else the list of them.

import { fill, stylesheet } from "../lib/dom.js";
import { scope } from "../lib/lifetimes.js";
import { button, emptyState, loading } from "../lib/ui.js";
import { Draft } from "./draft.js";
import { editor } from "./editor.js";
import { projectList } from "./list.js";

await Promise.all(["./editor.css", "./panels.css"].map((name) => stylesheet(import.meta.resolve(name))));

let onShow = Promise.withResolvers();
/** The Draft that the view draws, while it is on show. */
export let shownDraft = null;

/** Resolves to the Draft that the view draws, as soon as it is on show. */
export const drawn = () => onShow.promise;

export default function view(root, { signal }) {
  const draft = new Draft(signal);
  const renew = scope(signal);
  let shown;

  function draw() {
    const wanted = draft.error ? "error" : draft.open ? `project ${draft.open.name}` : "list";
    if (wanted === shown) return;
    const { activeElement: focused } = document;
    const takesFocus = shown && (root.contains(focused) || focused.matches("body, dialog *"));
    const lifetime = renew();
    shown = wanted;
    const reload = button("Reload", { onclick: () => location.reload() });
    if (draft.error) fill(root, emptyState("alert", "The projects cannot be shown", draft.error.message, reload));
    else (draft.open ? editor : projectList)(root, draft, lifetime);
    if (takesFocus) root.querySelector("h1")?.focus();
  }

  // It listens first, so that no part hears of a project other than its own.
  draft.on("change", draw, signal);
  fill(root, loading());
  onShow.resolve((shownDraft = draft));
  signal.addEventListener("abort", () => ([onShow, shownDraft] = [Promise.withResolvers(), null]));
}
