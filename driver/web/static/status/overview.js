// The Overview tab: the connections, the budgets, and the watch list.

import { fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { refill } from "../lib/keyed.js";
import { watch } from "../lib/live.js";
import { emptyState, loading, notice } from "../lib/ui.js";
import { capital } from "../lib/words.js";
import { budgetCard } from "./budgets.js";
import { stateBadge } from "./parts.js";
import { onPins, pinned } from "./pins.js";
import { address } from "./place.js";
import { pointList } from "./point-list.js";

const KINDS = {
  ioserver: { title: "I/O servers", icon: "chat", link: (server) => address("sessions", { server }) },
  link: { title: "Connections", icon: "plug" },
  camera: { title: "Cameras", icon: "camera", link: (camera) => address("cameras", { camera }) },
  own: { title: "In the driver", icon: "settings" },
};
const MOST_NAMED = 4;

export default function overview(body, signal) {
  const summary = h("div", null, loading());
  const groups = Object.keys(KINDS).map((kind) => [kind, h("section", { class: "card", hidden: true })]);

  const troubled = { parts: null, budgets: [] };

  function sumUp(changes) {
    Object.assign(troubled, changes);
    if (troubled.parts) refill(summary, [...troubled.parts, ...troubled.budgets], summed);
  }

  function onData({ parts }) {
    sumUp({ parts: parts.filter(isTroubled).map((part) => part.name) });
    for (const [kind, node] of groups) {
      const own = parts.filter((part) => part.kind === kind);
      node.hidden = !own.length;
      refill(node, own, () => [title(KINDS[kind].icon, KINDS[kind].title), h("ul", null, own.map(line))]);
    }
  }

  watch("overview", {}, { signal, onData, onError: (error) => fill(summary, notice("bad", error.message)) });
  const cards = h("div", { class: "stack" }, groups.map(([, node]) => node));
  const budgets = budgetCard(title("chart", "Budgets"), signal, (names) => sumUp({ budgets: names }));
  const columns = h("div", { class: "columns" }, cards, h("div", { class: "stack" }, budgets, watchList(signal)));
  fill(body, h("div", { class: "stack padded" }, summary, columns));
}

const isTroubled = (part) => part.problem || part.state === "offline";

const title = (name, text) => h("h2", null, icon(name), text);

function summed(names) {
  if (!names.length) return notice("good", "Everything is working.");
  const others = names.length > MOST_NAMED && ` and ${count(names.length - MOST_NAMED, "other")}`;
  return notice("warning", h("strong", null, "Needs attention: "), names.slice(0, MOST_NAMED).join(", "), others);
}

function line({ kind, name, state, detail, problem }) {
  const href = KINDS[kind].link?.(name);
  const label = h(href ? "a" : "span", { href, class: "title" }, name);
  const what = h("span", null, label, " ", h("span", { class: "hint" }, detail));
  return h("li", null, what, stateBadge(state), problem ? h("p", { class: "problem" }, capital(problem)) : null);
}

function watchList(signal) {
  const advice = "Pin datapoints with their star, to watch them here.";
  const browse = () => h("a", { class: "button", href: address("datapoints", {}) }, "Browse the datapoints");
  const list = pointList({
    label: "Watch list",
    signal,
    empty: () => emptyState("star", "Nothing is pinned yet", advice, browse()),
    onOpen: ({ name }) => (location.hash = address("datapoints", { pinned: 1, name })),
  });
  const show = () => list.show({ among: pinned() }, true);
  onPins(show, signal);
  show();
  return h("section", { class: "card watched" }, title("star", "Watch list"), list.node);
}
