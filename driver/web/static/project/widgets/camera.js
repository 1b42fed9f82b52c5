import { api } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { siteTime } from "../../lib/format.js";
import { icon } from "../../lib/icons.js";
import { whileSeen } from "../../lib/lifetimes.js";
import { badge } from "../../lib/ui.js";
import { numberOf } from "../values.js";

const DEADLINE = 20_000;
const AFTER_FAILURE = 5;

export default function camera(host, context) {
  const { signal } = context;
  const picture = h("img", { draggable: "false", hidden: true });
  const notice = h("div", { class: "blank" });
  const caption = h("figcaption");
  const figure = h("figure", { class: "camera" }, picture, notice, caption);
  host.append(figure);
  let now, loading, last, problem;

  const pause = () => Math.min(3600, Math.max(problem ? AFTER_FAILURE : 1, numberOf(now.refresh, 2))) * 1000;
  // One that was left while out of view is old too, until the next has come.
  const isOld = () => Boolean(last && (problem || !last.is_live || Date.now() - last.came > 2 * pause() + 3000));

  async function fetchPicture() {
    const wanted = now.camera;
    try {
      if (!wanted) throw new Error("No camera is chosen.");
      const limit = AbortSignal.any([signal, AbortSignal.timeout(DEADLINE)]);
      const fresh = await api.get("/project/camera", context.address, limit);
      if (wanted !== now.camera) return fetchPicture();
      picture.src = fresh.url;
      await picture.decode();
      [last, problem] = [{ ...fresh, came: Date.now() }, undefined];
    } catch (error) {
      problem = error instanceof DOMException ? "The camera gives no picture." : error.message;
    }
  }

  function refresh() {
    draw();
    return (loading ??= fetchPicture().then(() => {
      loading = null;
      draw();
    }));
  }

  // The editor needs no more than a likeness.
  const hurry = whileSeen(host, signal, () => refresh().then(() => (context.editing ? Infinity : pause())));

  function draw() {
    picture.hidden = !last;
    notice.hidden = Boolean(last);
    fill(notice, icon("camera"), problem);
    figure.classList.toggle("old", isOld());
    const taken = isOld() && siteTime(last.taken, { dateStyle: "short", timeStyle: "medium" });
    const age = taken && badge(`Not live: ${taken}`, "warning");
    fill(caption, now.label && badge(now.label), age);
  }

  return {
    update(attributes) {
      const isAnother = now && now.camera !== attributes.camera;
      now = attributes;
      picture.alt = `Camera: ${now.label || now.camera}`;
      picture.style.objectFit = now.fit === "cover" ? now.fit : "contain";
      if (isAnother) last = problem = undefined;
      draw();
      if (isAnother) hurry();
    },
    describe() {
      const live = Boolean(last) && !isOld();
      return { label: now.label ?? undefined, camera: now.camera, taken: last?.taken, live, problem };
    },
    settled: () => loading ?? (last || problem || !(context.editing || host.checkVisibility()) ? null : refresh()),
  };
}
