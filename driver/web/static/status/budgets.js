// The overview's card of what each profile has used, against its caps.

import { h, stylesheet } from "../lib/dom.js";
import { refill } from "../lib/keyed.js";
import { watch } from "../lib/live.js";
import { badge } from "../lib/ui.js";
import { capital } from "../lib/words.js";

await stylesheet(import.meta.resolve("./budgets.css"));

const PERIODS = { day: "Today", month: "This month" };
const NEARLY = 0.8;

/** `onTroubled` hears the budgets that need attention. */
export function budgetCard(heading, signal, onTroubled) {
  const node = h("section", { class: "card budgets", hidden: true });

  function onData({ profiles }) {
    node.hidden = !profiles.length;
    refill(node, profiles, () => [heading, h("ul", null, profiles.map(line))]);
    onTroubled(profiles.filter(({ problem }) => problem).map(({ name }) => `the budget of ${name}`));
  }

  watch("budgets", {}, { signal, onData, onError: () => (node.hidden = true) });
  return node;
}

function line(profile) {
  const { name, problem, gauges } = profile;
  const periods = Object.entries(PERIODS).map(([period, title]) => {
    const own = gauges.filter((gauge) => gauge.period === period);
    const shown = own.length ? own.map(gauge) : h("p", { class: "hint" }, "Nothing used");
    return h("div", null, h("h3", null, title), shown);
  });
  const reason = problem ? h("p", { class: "problem" }, capital(problem)) : null;
  const label = h("span", { class: "title" }, name);
  return h("li", null, label, stateBadge(profile), reason, h("div", { class: "periods" }, periods));
}

function stateBadge({ state, gauges }) {
  if (state === "stopped") return badge("Stopped", "bad");
  if (state === "unpriced") return badge("Price missing", "warning");
  if (gauges.some(({ share }) => share >= NEARLY)) return badge("Running low", "warning");
  return state === "capped" ? badge("Within budget", "good") : badge("No cap");
}

function gauge({ text, share }) {
  if (share === null) return h("p", { class: "hint" }, text);
  const tone = share >= 1 ? "full" : share >= NEARLY ? "nearly" : "";
  // The text says the same, so a screen reader needs no bar.
  const bar = h("span", { class: `bar ${tone}`, "aria-hidden": true, style: { "--share": `${100 * share}%` } });
  return h("p", null, text, bar);
}
