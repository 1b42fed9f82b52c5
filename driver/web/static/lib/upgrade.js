// A page that stays open across an upgrade of the driver takes up the new scripts, as soon as that loses nothing.
import { events } from "./api.js";
import { h } from "./dom.js";
import { button } from "./ui.js";

const RETRY = 2000;
const TYPING_PAUSE = 3000;

const typedIn = new WeakSet();
let lastTyped = -Infinity;
let running, timer, bar;

/** A view with unsaved work objects to `beforeunload`. What is typed into a form is known to no view yet. */
function hasWork() {
  const isObjectedTo = !dispatchEvent(new Event("beforeunload", { cancelable: true }));
  const fields = document.querySelectorAll("form:not([role=search]) :is(input, textarea), [data-typed]");
  const isTyped = [...fields].some((field) => typedIn.has(field) && field.value);
  return isObjectedTo || isTyped || performance.now() - lastTyped < TYPING_PAUSE;
}

/** It asks again before each try, since a reload while the driver is away would leave the browser's error page. */
async function check() {
  const served = await fetch("/static/edition").then((response) => response.ok && response.text()).catch(() => null);
  running ||= served;
  if (!served || served === running) return;
  if (!hasWork()) return location.reload();
  const words = "There is a new version of this page. It is loaded once your work is saved. ";
  const now = button("Reload now", { kind: "quiet", onclick: () => location.reload() });
  if (!bar) document.body.prepend((bar = h("div", { class: "connection", role: "status" }, words, now)));
  clearTimeout(timer);
  timer = setTimeout(check, RETRY);
}

function onInput({ target }) {
  typedIn.add(target);
  lastTyped = performance.now();
}

export function followUpgrades() {
  addEventListener("input", onInput, { capture: true });
  events.addEventListener("online", check);
  check();
}
