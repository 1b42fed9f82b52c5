// The Sessions tab: ?server=<I/O server>&q=<search>&id=<the session whose details are open>.

import { fill, h } from "../lib/dom.js";
import { count, tokens } from "../lib/format.js";
import { refill } from "../lib/keyed.js";
import { scope } from "../lib/lifetimes.js";
import { watch } from "../lib/live.js";
import { ask, button, emptyState, field, loading, notice, searchBox } from "../lib/ui.js";
import { capital } from "../lib/words.js";
import { liveList } from "./list.js";
import { command, flash, panel, stateBadge } from "./parts.js";
import { address, go, note } from "./place.js";
import { sessionDetails } from "./session.js";

export default function sessions(body, signal) {
  const search = searchBox("Search the sessions", "Search by ID or status", () => {
    note({ q: search.input.value || null });
    follow(new URLSearchParams(location.hash.split("?")[1]));
  });
  const [strip, problem, total] = [h("div", { class: "servers" }), h("div"), h("span")];
  const onTotal = (amount) => (total.textContent = count(amount, "session"));
  const list = liveList({ feed: "sessions", label: "Sessions", signal, draw, empty, onTotal, onOpen });
  const details = panel(() => go({ id: null }), list.focus);
  const create = button("New session", { icon: "plus", onclick: () => newSession(server, signal) });
  const bar = h("div", { class: "toolbar" }, search.node, create);
  const finder = h("div", { class: "finder" }, strip, problem, bar, list.node, h("p", { class: "hint foot" }, total));
  const renew = scope(signal);
  let servers, server, query, opened;

  function onOpen({ name }) {
    go({ id: name });
  }

  function empty() {
    if (search.input.value.trim()) return emptyState("search", "No session matches", "Try an ID or a status.");
    const advice = "A rule or a client opens one by writing to it. So can you, to try a prompt.";
    return emptyState("chat", "No session is open", advice);
  }

  function follow(wanted) {
    query = wanted;
    if (!servers?.length) return;
    server = query.get("server") ?? servers[0].name;
    const links = () => servers.map((each) => serverLink(each, each.name === server));
    const hadFocus = strip.contains(document.activeElement);
    refill(strip, [servers, server], links);
    if (hadFocus && !strip.contains(document.activeElement)) strip.querySelector("[aria-current]")?.focus();
    const trouble = servers.find((each) => each.name === server)?.problem;
    refill(problem, trouble ?? "", (text) => (text ? notice("warning", capital(text)) : null));
    search.input.value = query.get("q") ?? "";
    list.show({ server, search: search.input.value });
    const id = query.get("id");
    if (opened === `${server} ${id}`) return;
    opened = `${server} ${id}`;
    list.choose(id);
    const lifetime = renew();
    details.show(...(id ? sessionDetails(server, id, lifetime) : [null]));
  }

  function onData({ parts }) {
    servers = parts.filter((part) => part.kind === "ioserver");
    if (!servers.length) {
      const settings = h("a", { class: "button", href: "#/settings" }, "Open the settings");
      const advice = "An I/O server lets the building's rules talk to a model.";
      fill(body, emptyState("chat", "There is no I/O server", advice, settings));
    } else if (!finder.isConnected) fill(body, finder, details.node);
    follow(query);
  }

  search.input.addEventListener("keydown", list.steer);
  fill(body, loading());
  watch("overview", {}, { signal, onData });
  return follow;
}

const serverLink = ({ name, state, detail }, isCurrent) =>
  h(
    "a",
    { href: address("sessions", { server: name }), "aria-current": isCurrent ? "true" : null },
    h("span", { class: "title" }, name),
    stateBadge(state),
    h("span", { class: "hint" }, detail || "No model yet"),
  );

function draw(node, row, earlier) {
  const spent = tokens(row["tokens.input.total"], row["tokens.output.total"]);
  const latest = row.error || row.response || "No answer yet";
  const title = h("span", { class: "title mono" }, row.name);
  const what = h("span", { class: "what" }, title, h("span", { class: row.error ? "hint refusal" : "hint" }, latest));
  const warning = row.warning ? h("span", { class: "badge warning", title: row.warning }, "Warning") : null;
  const used = h("span", { class: "hint tokens", title: "Tokens in all" }, spent);
  fill(node, what, h("span", { class: "now" }, used, warning, stateBadge(row.status)));
  if (earlier && earlier.response !== row.response) flash(what.lastChild);
}

function newSession(server, signal) {
  const value = `test-${Math.random().toString(16).slice(2, 6)}`;
  const id = h("input", { class: "mono", value, required: true, autofocus: true, autocapitalize: "none" });
  const answer = h("div");
  const fields = [field("ID", id, "Letters, digits, _ and -."), answer];
  const node = ask(`New session on ${server}`, fields, "Open", async (close) => {
    const wanted = id.value.trim().toLowerCase();
    if (!wanted) return fill(answer, notice("bad", "Give the session an ID."));
    if (!(await command(`${server}.session.new`, wanted, answer))) return;
    close();
    if (!signal.aborted) go({ id: wanted, q: null });
  });
  signal.addEventListener("abort", () => node.close());
  id.select();
}
