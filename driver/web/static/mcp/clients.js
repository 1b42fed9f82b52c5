// A card for each client. Its parts are built anew only when they change, so that the focus stays where it is.

import { fill, h, newId } from "../lib/dom.js";
import { number, shortTime } from "../lib/format.js";
import { action, badge, button, facts, notice } from "../lib/ui.js";
import { bundles, choices, countdown, decide, terms, writable } from "./approval.js";

const STATES = {
  pending: ["Waiting for approval", "warning"],
  approved: ["Approved", "good"],
  denied: ["Denied", "bad"],
  none: ["Not approved"],
};

/** Returns the card, and the function that shows the client's news in it. */
export function clientCard(first, leaving) {
  const heading = h("h2", { id: newId(), tabindex: -1 }, first.name);
  const [state, activity, list] = [h("span"), h("div", { class: "activity" }), h("div", { class: "stack" })];
  const weak = `Its token could be guessed. Give mcp.client.${first.name}.token 20 random characters or more.`;
  const limits = facts([["Tools", bundles(first.bundles)], ["May change", writable(first.writable)]]);
  const node = h(
    "section",
    { class: "card stack", "aria-labelledby": heading.id },
    h("header", { class: "row" }, heading, state),
    !first.has_strong_token && notice("warning", weak),
    list,
    h("div", { class: "columns" }, limits, activity),
  );
  const rows = new Map();
  const drop = (key) => {
    rows.get(key).ending.abort();
    rows.get(key).node.remove();
    rows.delete(key);
  };
  leaving.addEventListener("abort", () => [...rows.keys()].forEach(drop));

  function update(client) {
    fill(state, badge(...STATES[client.state]));
    fill(activity, activityOf(client.activity));
    const wanted = new Map([
      ...client.grants.map((grant) => [`grant ${grant.id}`, (signal) => grantRow(grant, signal)]),
      ...client.requests.map((request) => [`request ${request.id}`, (signal) => requestRow(request, signal)]),
      ...(client.denied_seconds ? [["denial", (signal) => denialRow(client, signal)]] : []),
    ]);
    const hadFocus = list.contains(document.activeElement);
    for (const key of rows.keys()) if (!wanted.has(key)) drop(key);
    for (const [key, build] of wanted) {
      if (rows.has(key)) continue;
      const ending = new AbortController();
      rows.set(key, { ending, node: list.appendChild(build(ending.signal)) });
    }
    if (hadFocus && !list.contains(document.activeElement)) heading.focus();
  }

  return { node, update };
}

function activityOf({ address, sessions, calls, failures, tool, time }) {
  if (!address) return facts([["Activity", "None since the driver started"]]);
  return facts([
    ["Address", address],
    ["Sessions", +sessions && number(sessions)],
    ["Calls", number(calls) + (+failures ? `, of which ${number(failures)} failed` : "")],
    ["Last call", tool && [h("code", null, tool), ` · ${shortTime(time)}`]],
  ]);
}

const row = (tone, title, detail, buttons, ...body) =>
  h(
    "div",
    { class: `entry ${tone}`, role: "group", "aria-label": title },
    body.length > 0 && h("div", { class: "stack" }, body),
    h(
      "footer",
      null,
      h("div", null, h("h3", null, title), h("p", { class: "hint" }, detail)),
      h("div", { class: "actions" }, buttons),
    ),
  );

function requestRow(request, signal) {
  const detail = ["Expires in ", countdown(request.seconds, signal)];
  return row("warning", `Request ${request.id}`, detail, choices(request, signal), terms(request));
}

function grantRow(grant, signal) {
  const holder = [grant.software && h("bdi", null, `“${grant.software}” `), `at ${grant.address}`];
  const narrowed = !grant.bundles.are_all && ` · ${grant.bundles.names.join(", ")}`;
  const detail = [countdown(grant.seconds, signal), " left · ", holder, ` · approved by ${grant.approver}`, narrowed];
  const revoke = button("Revoke", { kind: "danger", onclick: action(() => decide(grant.client, "revoke", grant.id)) });
  return row("good", `Approval ${grant.id}`, detail, revoke);
}

function denialRow({ name, denied_seconds }, signal) {
  const lift = action(() => decide(name, "revoke", "denial", `${name} can ask again`));
  const detail = ["It can ask again in ", countdown(denied_seconds, signal)];
  return row("bad", "Denial", detail, button("Let it ask now", { onclick: lift }));
}
