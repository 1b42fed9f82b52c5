// The audit trail: #/audit?<filters>&before=<the page's start>&record=<the one that is open>.

import { fill, h, stylesheet } from "../lib/dom.js";
import { count, siteTime } from "../lib/format.js";
import { refill } from "../lib/keyed.js";
import { scope } from "../lib/lifetimes.js";
import { watch } from "../lib/live.js";
import { announce, button, emptyState, loading, notice } from "../lib/ui.js";
import { sentence } from "../lib/words.js";
import { panel } from "../status/parts.js";
import { filterForm, filtersIn } from "./filters.js";
import { following } from "./following.js";
import { figures, recordList } from "./records.js";
import { story } from "./story.js";
import { titleOf } from "./words.js";

await stylesheet(import.meta.resolve("./audit.css"));

const address = (values) =>
  `#/audit?${new URLSearchParams(Object.entries(values).filter(([, value]) => value))}`.replace(/\?$/, "");

export default function view(root, { signal, query }) {
  let filters, before, opened, settings, left, listed, totalled;
  let problems = [];
  const refreshes = {};
  const [renewList, renewTotals, renewRecord] = [scope(signal), scope(signal), scope(signal)];
  const form = filterForm(narrow, signal);
  const list = recordList((record) => address({ ...filters, before, record }));
  const lead = h("p", { class: "hint" }, "Who asked what, and what the model saw, changed and cost.");
  const header = h("header", null, h("h1", null, "Audit"), lead);
  const [troubles, totals, state] = [h("div", { class: "stack" }), h("dl", { class: "totals" }), h("div")];
  const paging = h("nav", { class: "actions", "aria-label": "Pages" });
  const content = h("div", { class: "page" }, header, form.node, troubles, totals, state, list.node, paging);
  const column = h("div", { class: "column" }, content);
  const onClose = () => (location.hash = address({ ...filters, before }));
  const details = panel(onClose, () => (list.linkOf(left) ?? form).focus());
  root.classList.add("audit");
  fill(root, column, details.node);

  function narrow(wanted) {
    history.replaceState(null, "", address({ ...wanted, record: opened }));
    load(wanted, null);
  }

  function load(wanted, start) {
    [filters, before] = [wanted, start];
    const given = before ? { ...filters, before } : filters;
    if (JSON.stringify(given) !== listed) {
      listed = JSON.stringify(given);
      list.node.ariaBusy = true;
      refreshes.list = following("/audit/records", given, renewList(), showPage, showFailure);
    }
    if (JSON.stringify(filters) !== totalled) {
      let isNews = totalled !== undefined;
      totalled = JSON.stringify(filters);
      fill(totals, figures());
      const onData = (sums) => {
        fill(totals, figures(sums));
        if (isNews) announce(count(sums.records, "record"));
        isNews = false;
      };
      refreshes.totals = following("/audit/totals", filters, renewTotals(), onData, () => fill(totals, figures()));
    }
  }

  function showPage(page) {
    const { records, more } = page;
    const isTurned = list.node.ariaBusy === "true" && paging.contains(document.activeElement);
    list.node.ariaBusy = false;
    list.node.hidden = !records.length;
    totals.hidden = !records.length;
    list.show(records);
    problems = page.problems;
    showTroubles();
    refill(state, [records.length > 0, listed, settings?.days], () => !records.length && nothing());
    const link = (label, start) => h("a", { class: "button", href: address({ ...filters, before: start }) }, label);
    refill(paging, [listed, more], () => [before && link("Newest"), more && link("Older")]);
    if (more) paging.lastChild.href = address({ ...filters, before: records.at(-1).id });
    if (isTurned) {
      column.scrollTop = 0;
      list.linkOf(String(records[0]?.id))?.focus({ preventScroll: true });
    }
  }

  function showFailure(error) {
    list.node.hidden = true;
    refill(paging, null, () => null);
    refill(state, error.message, () => notice("bad", error.message));
  }

  function nothing() {
    const clear = button("Show all records", { onclick: () => ((location.hash = "#/audit"), form.focus()) });
    const unsearched = filters.text && "Prompts and answers are searched only where their text was kept.";
    if (listed !== "{}") return emptyState("search", "No record matches", unsearched, clear);
    if (settings?.days === 0)
      return emptyState("list", "The audit is off", "Remove audit.days = 0 from aigen.ini, and restart the driver.");
    const about = "Each turn of a session, task or Assistant, and each MCP call, appears here as it ends.";
    return emptyState("list", "Nothing has been asked yet", about);
  }

  function showTroubles() {
    const { failure, days } = settings ?? {};
    const notes = [
      failure && ["bad", `The audit cannot be written: ${failure}. New records wait in memory while there is room.`],
      days === 0 &&
        !list.node.hidden && ["accent", "The audit is off (audit.days = 0). These records are from before."],
      ...problems.map((problem) => ["warning", sentence(problem)]),
    ].filter(Boolean);
    refill(troubles, notes, () => notes.map((note) => notice(...note)));
    troubles.hidden = !notes.length;
  }

  function open(id) {
    [left, opened] = [opened, id];
    list.choose(id);
    const signal = renewRecord();
    refreshes.record = null;
    if (!id) return details.show(null);
    const [heading, when, body] = [h("h2", null, "Record"), h("p", { class: "hint" }), h("div", null, loading())];
    details.show(heading, null, [when, body]);
    const onData = (record) => {
      fill(heading, titleOf(record));
      fill(when, `${siteTime(record.time)} · record ${record.id}`);
      refill(body, record, story);
    };
    const onError = ({ message }) => refill(body, message, () => notice("bad", message));
    refreshes.record = following("/audit/record", { id }, signal, onData, onError);
  }

  function navigate({ query }) {
    const wanted = filtersIn(query);
    if (JSON.stringify(wanted) !== JSON.stringify(filters)) form.show(wanted);
    load(wanted, query.get("before"));
    if (query.get("record") !== opened) open(query.get("record"));
  }

  function refresh() {
    if (!document.hidden) for (const each of Object.values(refreshes)) each?.();
  }

  list.node.hidden = true;
  fill(state, loading());
  navigate({ query });
  document.addEventListener("visibilitychange", refresh, { signal });
  watch("audit", {}, {
    signal,
    onData(news) {
      settings = news;
      showTroubles();
      refresh();
    },
  });
  return navigate;
}
