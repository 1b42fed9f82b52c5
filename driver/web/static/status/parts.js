// Small pieces that several tabs show.

import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { siteTime } from "../lib/format.js";
import { badge, iconButton, notice, spinner } from "../lib/ui.js";
import { capital } from "../lib/words.js";

const TONES = { online: "good", running: "good", offline: "bad", error: "bad", faulty: "warning", thinking: "accent" };

export const stateBadge = (state) => badge(capital(state || "unknown"), TONES[state]);

export function flash(node) {
  if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  for (const earlier of node.getAnimations()) earlier.cancel();
  node.animate({ backgroundColor: ["var(--flash)", "transparent"] }, { duration: 1200, easing: "ease-in" });
}

/** A value with its unit or meaning. */
export function reading({ value, unit, meaning }) {
  if (!value) return h("span", { class: "absent" }, value === "" ? "empty" : "no value");
  if (meaning && meaning !== value.toLowerCase()) return [meaning, " ", h("span", { class: "raw" }, `(${value})`)];
  return unit ? `${value} ${unit}` : value;
}

export const staleBadge = (since) => h("span", { class: "badge warning", title: `Since ${siteTime(since)}` }, "Stale");

/** Sends a command, and shows its owner's answer in `place`. Resolves to whether it was accepted. */
export async function command(name, value, place, accepted) {
  fill(place, h("p", { class: "hint row" }, spinner("Waiting"), "Waiting for the answer…"));
  try {
    await api.post("/status/command", { name, value });
    fill(place, accepted && notice("good", accepted));
    return true;
  } catch (error) {
    const doubt = error.code === "unreachable" && " It is not known whether the command was carried out.";
    fill(place, notice("bad", error.message, doubt));
    return false;
  }
}

/** The details beside a list, or on a phone in its place. `show(null)` closes it. */
export function panel(onClose, returnFocus) {
  const onkeydown = (event) => event.key === "Escape" && onClose();
  const node = h("section", { class: "panel", "aria-label": "Details", hidden: true, onkeydown });

  function show(heading, buttons, content) {
    const hadFocus = node.contains(document.activeElement);
    node.hidden = !heading;
    if (!heading) {
      fill(node);
      return hadFocus && returnFocus();
    }
    const close = iconButton("Close the details", "close", { onclick: onClose });
    fill(node, h("header", null, heading, buttons, close), content);
    node.scrollTop = 0;
    heading.tabIndex = -1;
    heading.focus();
  }

  return { node, show };
}
