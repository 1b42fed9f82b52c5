// A page of records, newest first, under their days.

import { h } from "../lib/dom.js";
import { count, duration, number, siteTime } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { Keyed } from "../lib/keyed.js";
import { stepThrough } from "../lib/ui.js";
import { sentence } from "../lib/words.js";
import { dollars, more, order, statusBadge, SURFACES, titleOf } from "./words.js";

function content(record, href) {
  const { surface, status, prompt, reason, writes, frames } = record;
  const spent = record.input_tokens + record.output_tokens;
  const facts = [
    frames.length > 0 && count(frames.length, "frame"),
    surface !== "mcp" && record.tool_count > 0 && count(record.tool_count, "tool call"),
    spent > 0 && count(spent, "token"),
    record.cost > 0 && dollars(record.cost),
    record.seconds > 0 && duration(record.seconds),
  ];
  const written = writes.map((write) =>
    h("span", { class: `write ${write.state}` }, order(write), write.state !== "done" && ` ${write.state}`),
  );
  return h(
    "a",
    { href, "data-id": record.id },
    h("span", { class: "mark" }, icon(SURFACES[surface]?.icon ?? "alert")),
    h("span", { class: "what" }, h("strong", null, titleOf(record)), status !== "ok" && statusBadge(status)),
    h("time", { datetime: record.time }, siteTime(record.time, { timeStyle: "medium" })),
    prompt?.length > 0 && h("span", { class: "line" }, prompt),
    reason.length > 0 && h("span", { class: "line reason" }, sentence(reason)),
    writes.length > 0 && h("span", { class: "written" }, written, more(record.write_count - writes.length, "write")),
    h("span", { class: "line hint" }, [record.who, ...facts].filter(Boolean).join(" · ")),
  );
}

/** Rows that have not changed keep their nodes, so that focus and selection stay. */
export function recordList(addressOf) {
  const node = h("ol", { class: "records card", "aria-label": "Records" });
  const rows = new Keyed(node, ({ key, record }) => ({
    node: record ? h("li", null, content(record, addressOf(record.id))) : h("li", { class: "day" }, h("h2", null, key)),
  }));
  let chosen;

  function show(records) {
    const focused = node.contains(document.activeElement) && document.activeElement;
    const row = (record) => ({ key: JSON.stringify([record, addressOf(record.id)]), record });
    const days = Map.groupBy(records, ({ time }) => siteTime(time, { dateStyle: "full" }));
    rows.show([...days].flatMap(([day, own]) => [{ key: day }, ...own.map(row)]));
    if (focused && !focused.isConnected) linkOf(focused.dataset.id)?.focus();
    choose(chosen);
  }

  const links = () => [...node.querySelectorAll("a")];
  const linkOf = (id) => links().find((link) => link.dataset.id === id);

  function choose(id) {
    chosen = id;
    for (const link of links()) link.ariaCurrent = link.dataset.id === id ? "true" : null;
  }

  node.addEventListener("keydown", (event) => stepThrough(links(), event));

  return { node, show, choose, linkOf };
}

export function figures(totals) {
  const unpriced = totals?.unpriced > 0;
  const shown = {
    Records: totals && number(totals.records),
    Failures: totals && number(totals.failures),
    Writes: totals && number(totals.writes),
    Tokens: totals && (totals.input_tokens + totals.output_tokens).toLocaleString(undefined, { notation: "compact" }),
    [unpriced && totals.cost ? "Known cost" : "Cost"]:
      totals && (unpriced && !totals.cost ? "Unknown" : dollars(totals.cost)),
  };
  return Object.entries(shown).map(([term, text]) => h("div", null, h("dt", null, term), h("dd", null, text ?? "–")));
}
