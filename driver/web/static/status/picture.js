// A camera's picture, kept current while it can be seen.

import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { refill } from "../lib/keyed.js";
import { whileSeen } from "../lib/lifetimes.js";
import { badge, loading } from "../lib/ui.js";
import { capital } from "../lib/words.js";
import { wallText } from "./clock.js";

// A browser has six connections to a server, and the rest of the page needs some.
const AT_ONCE = 4;
const AFTER_FAILURE = 5000;
const FOR_RECORDINGS = 15_000;
const WHILE_PAUSED = 250;
// After this, a picture that has not been renewed no longer passes for live.
const LIVE_FOR = 8000;
const waiting = [];
let fetching = 0;

async function inTurn(work, isUrgent) {
  if (fetching >= AT_ONCE && !isUrgent) await new Promise((resolve) => waiting.push(resolve));
  else fetching++;
  try {
    return await work();
  } finally {
    if (waiting.length && fetching <= AT_ONCE) waiting.shift()();
    else fetching--;
  }
}

/** `view` is the camera's name or a region's, and `time` is as in a cam: token. `describe` takes the feed's camera. */
export function picture({ view, time, every, signal, isUrgent, isPaused = () => false }) {
  const image = h("img", { alt: `Picture of ${view}` });
  const frame = h("div", { class: "frame" }, loading());
  const [caption, problem] = [h("div", { class: "caption" }), h("p", { class: "problem" })];
  let camera, shot, failure, lapse, hasLapsed;

  function show() {
    const isLive = shot?.is_live && !failure && !hasLapsed && camera.connection !== "offline";
    const mark = isLive ? badge("Live", "good") : badge(shot?.is_live ? "Not live" : "Recorded", "warning");
    const reason = failure || shot?.warning || (time ? "" : camera.error);
    refill(caption, [isLive, shot?.is_live, shot?.taken], () => shot && [mark, h("time", null, wallText(shot.taken))]);
    problem.textContent = capital(reason ?? "");
    frame.classList.toggle("old", Boolean(shot && failure));
    if (shot && !image.isConnected) fill(frame, image);
    else if (!shot && failure) fill(frame, h("div", { class: "none" }, icon("camera"), "No picture"));
  }

  async function load() {
    if (!camera || isPaused()) return WHILE_PAUSED;
    if (!time && camera.connection === "offline" && !camera.has_recordings) {
      failure = camera.error || "The camera is not connected yet";
      show();
      return Infinity;
    }
    try {
      const asked = { camera: view, ...(time && { time }) };
      shot = await inTurn(() => api.get("/status/picture", asked, signal), isUrgent);
      [image.src, failure, hasLapsed] = [shot.url, null, false];
      clearTimeout(lapse);
      lapse = setTimeout(() => {
        hasLapsed = true;
        show();
      }, LIVE_FOR);
    } catch (error) {
      failure = error.message;
    }
    show();
    return time ? Infinity : failure ? AFTER_FAILURE : shot.is_live ? every : FOR_RECORDINGS;
  }

  const hurry = whileSeen(frame, signal, load);

  function describe(next) {
    const isChanged = next.connection !== camera?.connection;
    const isFirst = !camera;
    camera = next;
    if (isChanged && (isFirst || !time)) hurry();
    show();
  }

  return { frame, caption, problem, describe };
}
