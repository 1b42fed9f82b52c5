// What looks wrong on a drawn page, in words, for a model that cannot see its picture.

import { isContainer, isKnown } from "./catalog.js";
import { holds, measure, right, shared } from "./geometry.js";

const MOST = 12;
const HAIR = 2;

/** Maps each key to the path by which the tools know its object. */
function pathsIn(parent, path, paths = new Map()) {
  const counts = new Map();
  for (const node of parent.children) {
    counts.set(node.type, (counts.get(node.type) ?? 0) + 1);
    paths.set(node.key, `${path}/${node.type}[${counts.get(node.type)}]`);
    pathsIn(node, paths.get(node.key), paths);
  }
  return paths;
}

function isTextCut(element) {
  const overflows = (part) =>
    part.scrollWidth > part.clientWidth + HAIR || part.scrollHeight > part.clientHeight + 2 * HAIR;
  const parts = [element, ...element.querySelectorAll("*")];
  return parts.some((part) => part.clientWidth > HAIR && part.textContent.trim() && overflows(part));
}

function* overlaps(drawn, named) {
  const sorted = drawn.toSorted((a, b) => a.box.x - b.box.x);
  for (const [at, one] of sorted.entries()) {
    for (let next = at + 1; sorted[next]?.box.x < right(one.box); next++) {
      const [back, front] = one.order < sorted[next].order ? [one, sorted[next]] : [sorted[next], one];
      const common = shared(back.box, front.box);
      const isBackdrop = (isContainer(back.node) || back.node.type === "image") && holds(back.box, front.box);
      if (!common || Math.min(common.width, common.height) < HAIR || isBackdrop) continue;
      const extent = holds(front.box, back.box) ? "all" : `${Math.round(common.width)}x${Math.round(common.height)} px`;
      yield [`${named(front.node)} covers ${extent} of ${named(back.node)}`, front.node, back.node];
    }
  }
}

/** Yields [text, ...the nodes that it is about]. */
function* faults(drawing, parent, bounds) {
  const { surface, boxOf, states, named } = drawing;
  const drawn = parent.children.map((node, order) => ({ node, order, box: boxOf(node.key) })).filter(({ box }) => box);
  const home = parent.type === "page" ? `the page (${bounds.width}x${bounds.height})` : `its ${named(parent)}`;
  for (const { node, box } of drawn) {
    const element = surface.elementOf(node.key);
    const say = (text) => [`${named(node)} ${text}`, node];
    if (!shared(box, bounds)) yield say(`is outside ${home}`);
    else if (!holds(bounds, box)) yield say(`reaches beyond the edge of ${home}`);
    const { problem, isVisible, widget } = states.get(node.key);
    if (problem) yield say(`has a faulty binding: ${problem}`);
    if (!isVisible && states.get(parent.key)?.isVisible !== false)
      yield say("is hidden now, and is drawn faintly only in the editor");
    if (isContainer(node)) yield* faults(drawing, node, box);
    else if (!isKnown(node.type)) yield say("is of a type that is not drawn here, and shows as a placeholder");
    else if (["text", "button", "switch"].includes(node.type) && isTextCut(element))
      yield say("is too small for its text");
    else if (["image", "camera"].includes(node.type) && widget.describe().problem)
      yield say(`says: ${widget.describe().problem}`);
  }
  yield* overlaps(
    drawn.filter(({ node }) => states.get(node.key).isVisible),
    named,
  );
}

/** `keys` are those of the objects that matter, or null for all. */
export function review(surface, page, bounds, keys) {
  const warnings = [];
  const states = new Map(surface.widgets().map((state) => [state.node.key, state]));
  const paths = pathsIn(page, page.attributes.id ?? "page");
  const named = ({ type, key, attributes: { id } }) => (id ? `${type} #${id.slice(0, 60)}` : paths.get(key));
  for (const [text, ...nodes] of faults({ surface, boxOf: measure(surface), states, named }, page, bounds)) {
    if (keys && !nodes.some((node) => keys.has(node.key))) continue;
    if (warnings.length === MOST) return [...warnings, "there are more warnings; capture one container to get its own"];
    warnings.push(text);
  }
  return warnings;
}
