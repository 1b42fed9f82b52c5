// The Datapoints tab: ?q=<search>&pinned=1&name=<the one whose details are open>.

import { fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { scope } from "../lib/lifetimes.js";
import { announce, ask, button, emptyState, field, LITERAL, searchBox } from "../lib/ui.js";
import { command, panel } from "./parts.js";
import { onPins, pinned } from "./pins.js";
import { go, note } from "./place.js";
import { pointDetails } from "./point.js";
import { pointList } from "./point-list.js";

const TYPING_PAUSE = 700;

export default function datapoints(body, signal) {
  const search = searchBox("Search the datapoints", "Search: kitchen light, open, k.temp.*", typed);
  const total = h("span");
  const onlyPinned = button("Pinned", { icon: "star", onclick: () => go({ pinned: isPinnedOnly ? null : 1 }) });
  const list = pointList({ signal, empty, onTotal, onOpen: ({ name }) => go({ name }) });
  const details = panel(() => go({ name: null }), list.focus);
  const renew = scope(signal);
  let isPinnedOnly = false;
  let opened = null;
  let telling;

  const show = (inPlace) => list.show({ search: search.input.value, among: isPinnedOnly ? pinned() : null }, inPlace);

  function typed() {
    show();
    note({ q: search.input.value || null });
    clearTimeout(telling);
    telling = setTimeout(() => announce(total.textContent), TYPING_PAUSE);
  }

  function onTotal(amount) {
    total.textContent = count(amount, "datapoint") + (search.input.value.trim() ? " found" : "");
  }

  function empty() {
    if (isPinnedOnly && !pinned().length) {
      return emptyState("star", "Nothing is pinned", "Pin datapoints with their star, to watch them here.");
    }
    const advice = "Every word must be in the name, label, room or value. In a pattern, * stands for any text.";
    return emptyState("search", "No datapoint matches", advice);
  }

  search.input.addEventListener("keydown", list.steer);
  onPins(() => show(true), signal);
  const set = button("Set…", { icon: "edit", "aria-label": "Set a value by name", onclick: () => setByName(signal) });
  const keys = h("span", { class: "keys" }, "↑ ↓ to move, Enter to open, P to pin");
  const bar = h("div", { class: "toolbar" }, search.node, onlyPinned, set);
  fill(body, h("div", { class: "finder" }, bar, list.node, h("p", { class: "hint foot" }, total, keys)), details.node);

  return (query) => {
    search.input.value = query.get("q") ?? "";
    onlyPinned.ariaPressed = isPinnedOnly = query.has("pinned");
    show();
    if (query.get("name") === opened) return;
    list.choose((opened = query.get("name")));
    const lifetime = renew();
    details.show(...(opened ? pointDetails(opened, lifetime) : [null]));
  };
}

function setByName(signal) {
  const name = h("input", { class: "mono", required: true, autofocus: true, ...LITERAL });
  const [value, answer] = [h("input", LITERAL), h("div")];
  const hint = "It need not have a value yet: $holiday, or aigen.session.test.send.";
  const node = ask("Set a value", [field("Name", name, hint), field("Value", value), answer], "Set", () => {
    const wanted = name.value.trim();
    return command(wanted, value.value, answer, `${wanted} accepted the value.`);
  });
  signal.addEventListener("abort", () => node.close());
}
