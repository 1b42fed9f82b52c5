// What the popup and the view both show of a request or a grant.

import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { action, button, facts, toast } from "../lib/ui.js";

const ARMING_DELAY = 1000;
const DONE = { approve: "Approved", deny: "Denied", revoke: "Revoked the approval of" };

export async function decide(client, verb, id = "", done = `${DONE[verb]} ${client}`) {
  await api.post(`/mcp/clients/${encodeURIComponent(client)}/approval`, { verb, id });
  toast(done, verb === "approve" ? "good" : "accent");
}

/** Deny and Approve. For a moment after they come into view they ignore input, which was meant for something else. */
export function choices(request, signal) {
  const choice = (label, verb, kind) =>
    button(label, { kind, onclick: action(() => isArmed() && decide(request.client, verb, request.id)) });
  const buttons = [choice("Deny", "deny", "danger"), choice("Approve", "approve", "primary")];
  const isArmed = () => buttons[0].ariaDisabled === "false";
  const arm = (isOn) => buttons.forEach((each) => (each.ariaDisabled = String(!isOn)));
  let timer;
  function disarm() {
    arm(false);
    clearTimeout(timer);
    if (!document.hidden) timer = setTimeout(arm, ARMING_DELAY, true);
  }
  disarm();
  document.addEventListener("visibilitychange", disarm, { signal });
  addEventListener("focus", disarm, { signal });
  return buttons;
}

function inWords(seconds) {
  const minutes = Math.round(seconds / 60);
  if (seconds < 60) return count(Math.round(seconds), "second");
  if (minutes >= 2880) return count(Math.round(minutes / 1440), "day");
  const parts = [[Math.floor(minutes / 60), "hour"], [minutes % 60, "minute"]];
  return parts.filter(([amount]) => amount).map((part) => count(...part)).join(" ");
}

/** Counts from the driver's own seconds, as this device's clock may be wrong. */
export function countdown(seconds, signal) {
  const end = Date.now() + 1000 * seconds;
  const node = h("span", { role: "timer" });
  const tick = () => (node.textContent = inWords(Math.max(0, end - Date.now()) / 1000));
  const timer = setInterval(tick, 1000);
  signal.addEventListener("abort", () => clearInterval(timer));
  tick();
  return node;
}

const chips = (names) => h("ul", { class: "chips" }, names.map((name) => h("li", null, name)));

export const bundles = ({ names, are_all }) => (are_all ? "All bundles" : names.length ? chips(names) : "None");

export const writable = (patterns) => (patterns.length ? chips(patterns) : "Nothing; it can only read");

export function terms(request) {
  const { tool, software, reason } = request;
  const scope = request.has_session ? "for this session only" : "for any program with this token";
  return [
    facts([
      ["Address", request.address],
      ["Wants to", tool && [tool.title, " ", h("code", { class: "hint" }, tool.name)]],
      ["Tools", bundles(request.bundles)],
      ["May change", writable(request.writable)],
      ["Lasts", `${inWords(60 * request.minutes)}, ${scope}`],
    ]),
    Boolean(software || reason) &&
      h(
        "div",
        { class: "claims" },
        h("p", { class: "hint" }, "In its own words, which are not checked"),
        facts([["Program", software && h("bdi", null, software)], ["Reason", reason && h("bdi", null, reason)]]),
      ),
  ];
}
