// Selecting, moving and resizing with a mouse, a pen or a finger.

import { h } from "../lib/dom.js";
import { isContainer } from "./catalog.js";
import { isFree, movedBy, originOf, rehoused } from "./commands.js";
import { asPos, between, holds, place, snapped } from "./geometry.js";

const SLOP = 4;
const SMALLEST = 4;
// Of more objects than this, only the frames follow the pointer.
const MOST_PREVIEWED = 100;

/** A drag's `move(point, grid)` gives the edits to preview. A drop makes them, or those that its `end()` gives. */
export function followPointer(draft, canvas, signal) {
  const stage = canvas.node;
  let press = null;

  function onDown(event) {
    // A second finger means a pinch.
    if (press) return finish(false);
    const isOnScrollbar =
      event.target === stage && (event.offsetX > stage.clientWidth || event.offsetY > stage.clientHeight);
    if (event.button || !draft.page || isOnScrollbar) return;
    const edge = event.target.dataset.edge;
    stage.focus({ preventScroll: true });
    const from = canvas.pointOf(event);
    const adds = event.shiftKey || event.ctrlKey || event.metaKey;
    press = { event, from, edge, adds, under: canvas.objectsAt(from), edits: [], edit: draft.editLater() };
    stage.setPointerCapture(event.pointerId);
  }

  function dragOf({ event, from, edge, adds, under }) {
    if (edge && draft.selection.length) return resizing(draft, canvas, from, edge);
    const isOnSelection = event.target.matches(".chosen") || under.some((key) => draft.selection.includes(key));
    // Elsewhere, a finger scrolls.
    if (event.pointerType === "touch" && !isOnSelection) return { move: () => [] };
    if (adds || !(under.length || isOnSelection)) return marquee(draft, canvas, from, adds ? draft.selection : []);
    if (!isOnSelection) draft.select([under[0]]);
    return moving(draft, canvas, from);
  }

  function onMove(event) {
    if (event.pointerId !== press?.event.pointerId || !draft.page) return;
    const distance = Math.hypot(event.clientX - press.event.clientX, event.clientY - press.event.clientY);
    if (!press.drag && distance < SLOP) return;
    press.drag ??= dragOf(press);
    press.edits = press.drag.move(canvas.pointOf(event), event.altKey ? 1 : canvas.grid);
    stage.classList.toggle("dragging", press.edits.length > 0);
    if (press.edits.length) draft.preview(press.edits);
  }

  function finish(isKept) {
    if (!press) return;
    const { drag, edits, edit, under, adds, edge } = press;
    press = null;
    stage.classList.remove("dragging");
    const dropped = drag?.end?.() ?? edits;
    // Someone else may have removed an object meanwhile.
    if (isKept && drag) edit(dropped.filter(({ key }) => draft.index.has(key)));
    else if (isKept && !edge) draft.select(adds ? toggled(draft.selection, under[0]) : under.slice(0, 1));
    draft.preview([]);
  }

  function onKey(event) {
    if (event.key !== "Escape" || !press) return;
    event.stopPropagation();
    finish(false);
  }

  stage.addEventListener("pointerdown", onDown);
  stage.addEventListener("pointermove", onMove);
  stage.addEventListener("pointerup", () => finish(true));
  stage.addEventListener("pointercancel", () => finish(false));
  stage.addEventListener("keydown", onKey);
  const isBusy = () => press !== null;
  draft.hands.add(isBusy);
  signal.addEventListener("abort", () => draft.hands.delete(isBusy));
}

export const toggled = (keys, key) =>
  keys.includes(key) ? keys.filter((other) => other !== key) : keys.concat(key ?? []);

function marquee(draft, canvas, from, kept) {
  const boxes = canvas.boxes();
  const band = canvas.overlay.appendChild(h("div", { class: "band" }));
  return {
    move(point) {
      const area = between(from, point);
      place(band, area, canvas.zoom);
      const inside = new Set(boxes.filter(({ box }) => holds(area, box)).map(({ key }) => key));
      draft.select([...new Set([...kept, ...[...inside].filter((key) => !inside.has(draft.parentOf(key)?.key))])]);
      return [];
    },
    end: () => band.remove(),
  };
}

function moving(draft, canvas, from) {
  const nodes = draft.outermost.filter((node) => isFree(node, "pos"));
  if (!nodes.length) return { move: () => [] };
  const moved = new Set(nodes.map((node) => node.key));
  const stays = (key) => !moved.has(key) && !draft.ancestorsOf(key).some((node) => moved.has(node.key));
  const homes = canvas
    .boxes()
    .filter(({ key }) => isContainer(draft.nodeOf(key)) && stays(key))
    .reverse();
  const homeAt = (point) => homes.find(({ box }) => holds(box, point)) ?? { key: draft.page, box: canvas.pageBox };
  const boxOf = canvas.measure();
  const boxes = new Map(nodes.map(({ key }) => [key, boxOf(key)]));
  const [first, lead] = [homeAt(from).key, originOf(nodes[0])];
  const target = canvas.overlay.appendChild(h("div", { class: "target", hidden: true }));
  let dropped = [];
  return {
    move(point, grid) {
      const [x, y] = ["x", "y"].map((axis) => snapped(lead[axis] + point[axis] - from[axis], grid) - lead[axis]);
      const home = homeAt(point);
      place(target, home.box, canvas.zoom).hidden = home.key === first;
      const land = ([key, box]) => (box ? rehoused(key, { x: box.x + x, y: box.y + y }, home, grid) : []);
      const edits = nodes.map((node) => movedBy(node, x, y));
      dropped = home.key !== first ? [...boxes].flatMap(land) : x || y ? edits : [];
      if (nodes.length <= MOST_PREVIEWED) return edits;
      canvas.shiftMarks(x, y);
      return [];
    },
    end() {
      target.remove();
      canvas.shiftMarks(0, 0);
      return dropped;
    },
  };
}

function resizing(draft, canvas, from, edge) {
  const node = draft.nodeOf(draft.selection[0]);
  const start = { ...canvas.sizeOf(node.key), ...originOf(node) };
  return {
    move(point, grid) {
      const [origin, attributes] = [{ ...start }, {}];
      for (const [axis, size, near, far] of [
        ["x", "width", "w", "e"],
        ["y", "height", "n", "s"],
      ]) {
        const [shift, end] = [point[axis] - from[axis], start[axis] + start[size]];
        if (!isFree(node, size)) continue;
        if (edge.includes(far)) attributes[size] = `${Math.max(snapped(end + shift, grid) - start[axis], SMALLEST)}`;
        if (!edge.includes(near) || !isFree(node, "pos")) continue;
        origin[axis] = Math.min(snapped(start[axis] + shift, grid), end - SMALLEST);
        Object.assign(attributes, { pos: asPos(origin), [size]: `${end - origin[axis]}` });
      }
      return Object.keys(attributes).length ? [{ op: "set", key: node.key, attributes }] : [];
    },
  };
}
