// What the Project Editor's tools ask of this page.

import { leaveFor } from "../chat/dock.js";
import { h } from "../lib/dom.js";
import { pause } from "../lib/lifetimes.js";
import { Surface } from "../project/surface.js";
import { Draft } from "./draft.js";
import { measure, shared } from "./geometry.js";
import { paint } from "./picture.js";
import { review } from "./review.js";
import { indexed } from "./tree.js";
import { drawn, shownDraft } from "./view.js";

const MOST_PIXELS = 2_500_000;
const LONGEST_SIDE = 2560;
const MARGIN = 8;
const SETTLING = 6000;
const CLOSED = "The Project Editor does not show that project. Open it, and try again.";

const reached = (draft, version) => draft.until(() => draft.open?.version >= version);

export async function show({ version }) {
  if (!/^#\/projects\b/.test(location.hash)) {
    leaveFor("#/projects");
    // A view with unsaved work puts the address back, and asks.
    if (location.hash !== "#/projects")
      throw new Error("The user has unsaved work in another view, and is being asked whether to leave it.");
  }
  if (!(await reached(await drawn(), version))) throw new Error(CLOSED);
  return null;
}

/** It draws a copy of its own, so that the person's page, zoom and selection neither change nor show. */
export async function capture({ version, page, key, scale }) {
  const over = new AbortController();
  const { signal } = over;
  const paper = h("div", { class: "paper" });
  const studio = h("div", { class: "editor-studio", inert: true }, paper);
  try {
    // A new one is sent the whole project.
    const draft = shownDraft?.isServed(version) ? shownDraft : new Draft(signal);
    if (!(await reached(draft, version))) throw new Error(CLOSED);
    const { project, open } = draft;
    const [pageNode, node] = [page, key].map(draft.nodeOf);
    if (!pageNode || (key && !node)) throw new Error("It has just been removed from the project.");
    document.body.append(studio);
    const { name, revision } = open;
    const surface = new Surface(paper, { name, project, revision, page: { key: page }, editing: true, signal });
    const late = pause(SETTLING, signal).then(() => ["some values or pictures had not come yet"]);
    const warnings = await Promise.race([surface.settled().then(() => []), late]);

    const bounds = { x: 0, y: 0, ...surface.size };
    const area = key ? areaOf(measure(surface)(key), bounds) : bounds;
    const most = Math.min(
      Math.sqrt(MOST_PIXELS / (area.width * area.height)),
      LONGEST_SIDE / Math.max(area.width, area.height),
    );
    if (most < scale)
      warnings.push(`the picture is at ${most.toFixed(2)} times the real size, to stay within its limit`);
    warnings.push(...review(surface, pageNode, bounds, key ? indexed(node) : null));
    const canvas = await paint(paper, bounds, area, Math.min(scale, most));
    return { png: canvas.toDataURL().split(",")[1], width: canvas.width, height: canvas.height, warnings };
  } finally {
    over.abort();
    studio.remove();
  }
}

function areaOf(box, bounds) {
  if (!box)
    throw new Error("That object is not drawn: it has no size, or is inside a placeholder. Capture its page instead.");
  if (!shared(box, bounds))
    throw new Error(`That object is outside the page, which is ${bounds.width}x${bounds.height}.`);
  const [x, y, width, height] = [box.x, box.y, box.width, box.height].map(Math.round);
  return shared({ x: x - MARGIN, y: y - MARGIN, width: width + 2 * MARGIN, height: height + 2 * MARGIN }, bounds);
}
