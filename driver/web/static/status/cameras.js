// The Cameras tab: ?camera=<the one shown large>&region=<part of it>&time=<on the site's clock>.

import { fill, h } from "../lib/dom.js";
import { refill } from "../lib/keyed.js";
import { scope } from "../lib/lifetimes.js";
import { watch } from "../lib/live.js";
import { badge, button, dialog, emptyState, field, loading, notice } from "../lib/ui.js";
import { wallIso } from "./clock.js";
import { stateBadge } from "./parts.js";
import { picture } from "./picture.js";
import { address, go, note } from "./place.js";

const IN_THE_GRID = 2000;
const WHEN_LARGE = 500;
const AGO = { "10 s": 10, "1 min": 60, "10 min": 600, "1 h": 3600 };
const IN_MEMORY = 10;

export default function cameras(body, signal) {
  const [renewGrid, renewLarge] = [scope(signal), scope(signal)];
  let known, tiles, large, query;

  function onData(next) {
    const names = (list) => list?.map((camera) => camera.name).join();
    if (names(next) !== names(known)) {
      const lifetime = renewGrid();
      tiles = next.map((camera) => tile(camera, lifetime, () => Boolean(large)));
      const advice = "Add one to config/aigen.ini, such as camera.door.url = rtsp://…, and restart the driver.";
      const grid = h("div", { class: "grid padded" }, tiles.map((each) => each.node));
      fill(body, next.length ? grid : emptyState("camera", "There is no camera", advice));
    }
    known = next;
    known.forEach((camera, index) => tiles[index].describe(camera));
    follow(query);
  }

  function follow(wanted) {
    query = wanted;
    const camera = known?.find((each) => each.name === query.get("camera"));
    if (camera?.name !== large?.name) {
      const lifetime = renewLarge();
      large = camera && enlarged(camera, query, lifetime);
    }
    large?.describe(camera);
  }

  fill(body, loading());
  watch("cameras", {}, { signal, onData, onError: (error) => fill(body, notice("bad", error.message)) });
  return follow;
}

function tile({ name, description }, signal, isPaused) {
  const shown = picture({ view: name, every: IN_THE_GRID, signal, isPaused });
  const marks = h("span", { class: "row" });
  const title = h("h2", null, h("a", { href: address("cameras", { camera: name }) }, name));
  const hint = description ? h("p", { class: "hint" }, description) : null;
  const about = h("div", { class: "about" }, h("header", null, title, marks), hint, shown.caption, shown.problem);

  function describe(camera) {
    refill(marks, [camera.motion, camera.connection], () => [
      camera.motion && badge("Motion", "accent"),
      camera.connection !== "online" && stateBadge(camera.connection),
    ]);
    shown.describe(camera);
  }

  return { node: h("article", { class: "card tile" }, shown.frame, about), describe };
}

function enlarged(camera, query, signal) {
  const stage = h("div", { class: "stage" });
  const time = h("input", { type: "datetime-local", step: 1, value: query.get("time") ?? "", required: true });
  const views = ["", ...camera.regions].map((value) => h("option", { value }, value || "Whole picture"));
  const region = h("select", { onchange: () => choose(chosen), value: query.get("region") ?? "" }, views);
  const renew = scope(signal);
  let shown, chosen;

  function choose(wall) {
    time.value = chosen = wall;
    now.ariaPressed = !wall;
    note({ time: wall || null, region: region.value || null });
    const view = region.value ? `${camera.name}.${region.value}` : camera.name;
    shown = picture({ view, time: wall, every: WHEN_LARGE, signal: renew(), isUrgent: true });
    shown.describe(camera);
    fill(stage, shown.frame, shown.caption, shown.problem);
  }

  function onsubmit(event) {
    event.preventDefault();
    choose(time.value);
  }

  const now = button("Now", { onclick: () => choose("") });
  const earlier = Object.entries(AGO)
    .filter(([, seconds]) => camera.has_recordings || seconds <= IN_MEMORY)
    .map(([text, seconds]) => button(`${text} ago`, { onclick: () => choose(wallIso(Date.now() - seconds * 1000)) }));
  const form = h("form", { class: "entry", onsubmit }, field("Earlier time", time), button("Show", { type: "submit" }));
  const controls = h(
    "div",
    { class: "controls" },
    h("div", { class: "row" }, now, earlier),
    camera.regions.length > 0 && field("Region", region),
    camera.has_recordings ? form : h("p", { class: "hint" }, "Without recordings, only the last seconds are kept."),
  );
  const title = camera.description ? `${camera.name}: ${camera.description}` : camera.name;
  const node = dialog(title, h("div", { class: "stack" }, stage, controls), { class: "status enlarged" });
  node.addEventListener("close", () => go({ camera: null, time: null, region: null }), { signal });
  signal.addEventListener("abort", () => node.close());
  choose(query.get("time") ?? "");
  return { name: camera.name, describe: (next) => shown.describe((camera = next)) };
}
