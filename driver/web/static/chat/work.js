// A work block: one line about the tools that ran. It opens to their steps, and each step to its result.

import { api } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, duration } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { Keyed } from "../lib/keyed.js";
import { badge, button, dialog, notice, spinner } from "../lib/ui.js";
import { isOurs, pathOf } from "./conversation.js";
import { codeBlock } from "./markdown.js";
import { activity } from "./words.js";

const MOST_NAMED = 2;
const ICONS = { done: "check", failed: "alert", stopped: "stop" };
// Making a download changes nothing in the building.
const isChange = ({ tool, writes }) => writes && !tool.startsWith("hsyco_artifact_");
const chevron = () => h("span", { class: "chevron" }, icon("right"));

export function work(conversation) {
  const line = h("summary");
  const list = h("ol");
  const rows = new Keyed(list, () => step(conversation));
  let steps;
  // Most blocks are never opened.
  const showSteps = () => node.open && rows.show(steps.map((one, index) => ({ ...one, key: `${index} ${one.id}` })));
  const node = h("details", { class: "work", ontoggle: showSteps }, line, list);
  return {
    node,
    update(entry) {
      ({ steps } = entry);
      fill(line, headline(steps), chevron());
      showSteps();
    },
  };
}

function headline(steps) {
  const having = (status) => steps.filter((one) => one.status === status);
  const running = having("running").at(-1);
  const [first = "Tried to use tools", ...rest] = new Set(having("done").map(activity));
  const named = [first, ...rest.slice(0, MOST_NAMED - 1).map((words) => words[0].toLowerCase() + words.slice(1))];
  const words = running ? `${activity(running)}…` : named.join(", ") + (rest.length >= MOST_NAMED ? " and more" : "");
  const changes = having("done").filter(isChange).length;
  const failures = having("failed").length;
  return [
    running ? spinner("Working") : icon("tool"),
    h(
      "span",
      { class: "line" },
      h("span", null, words),
      steps.length > 1 && h("span", { class: "hint" }, count(steps.length, "step")),
      changes > 0 && badge(count(changes, "change"), "warning"),
      failures > 0 && badge(`${failures} failed`, "bad"),
      having("stopped").length > 0 && badge("Stopped"),
    ),
  ];
}

function step(conversation) {
  const line = h("summary");
  const detail = h("div", { class: "detail" });
  const node = h("details", { ontoggle: load }, line, detail);
  let shown, loaded;

  async function load() {
    const { id, status } = shown;
    if (!node.open || loaded === status) return;
    loaded = status;
    if (!detail.firstChild) fill(detail, spinner());
    let content;
    try {
      content = result(await api.get(pathOf(conversation(), "results", id)), shown);
    } catch (error) {
      const again = button("Try again", { onclick: () => ((loaded = null), line.focus(), load()) });
      content = status === "running" ? "Still running." : [notice("warning", error.message), again];
    }
    if (loaded === status) fill(detail, content);
  }

  function update(next) {
    if (JSON.stringify(next) === JSON.stringify(shown)) return;
    const { status, summary, seconds } = (shown = next);
    const mark = h("span", { class: `mark ${status}`, role: "img", "aria-label": status }, icon(ICONS[status]));
    const change = isChange(next) && badge("Change", "warning");
    const words = [h("span", null, activity(next)), change, h("bdi", { class: "hint" }, summary)];
    const time = seconds >= 0.1 && h("span", { class: "hint time" }, duration(seconds));
    fill(line, status === "running" ? spinner("running") : mark, h("span", { class: "line" }, words), time, chevron());
    load();
  }

  return { node: h("li", null, node), update };
}

function result({ arguments: given, text, media }, { tool }) {
  return [
    h("code", { class: "hint" }, tool),
    given && given !== "{}" && codeBlock("Arguments", given)[0],
    text && codeBlock("Result", text)[0],
    media.length > 0 && h("div", { class: "row" }, media.map(picture)),
  ];
}

function picture({ name, mime, url }) {
  if (!mime.startsWith("image/") || !isOurs(url)) return badge(name);
  const image = (attributes) => h("img", { src: url, alt: name, ...attributes });
  const enlarge = () => dialog(name, image({ style: { width: "100%" } }), { style: { "--width": "64rem" } });
  const onerror = () => node.replaceWith(badge(`${name} is no longer kept`));
  const node = h("button", { type: "button", class: "picture", onclick: enlarge }, image({ onerror }));
  return node;
}
