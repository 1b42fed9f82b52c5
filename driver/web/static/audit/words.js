// How records are worded.

import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { badge } from "../lib/ui.js";

export const SURFACES = {
  session: { label: "Sessions", icon: "pulse" },
  task: { label: "Tasks", icon: "eye" },
  manager: { label: "Manager’s Assistant", icon: "chat" },
  client: { label: "Occupants’ Assistant", icon: "person" },
  mcp: { label: "MCP", icon: "plug" },
};

const STATUSES = {
  ok: ["OK", "good"],
  failed: ["Failed", "bad"],
  refused: ["Refused", "bad"],
  cancelled: ["Cancelled", "warning"],
  unfinished: ["Unfinished", "warning"],
  running: ["Running", "accent"],
  lost: ["Lost", "bad"],
  done: ["Done", "good"],
  unconfirmed: ["Unconfirmed", "warning"],
};

export const statusBadge = (status) => badge(...STATUSES[status]);

export const titleOf = ({ surface, name }) => (surface === "gap" ? "Gap" : name === "unknown" ? "Unknown tool" : name);

export function dollars(cost) {
  if (cost > 0 && cost < 0.00005) return "< $0.0001";
  const digits = cost > 0 && cost < 1 ? 4 : 2;
  return `$${cost.toLocaleString(undefined, { minimumFractionDigits: 2, maximumFractionDigits: digits })}`;
}

export const order = ({ name, value }) => h("code", null, value === null ? `delete ${name}` : `${name} = ${value}`);

export const more = (amount, noun) =>
  amount > 0 && h("span", { class: "hint" }, `and ${count(amount, `more ${noun}`)}`);
