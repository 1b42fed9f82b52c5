// The MCP clients, their approvals and activity, and how to connect one.

import { fill, h } from "../lib/dom.js";
import { scope } from "../lib/lifetimes.js";
import { watch } from "../lib/live.js";
import { emptyState, loading, notice } from "../lib/ui.js";
import { clientCard } from "./clients.js";
import { setupCard, snippet } from "./setup.js";

const LIVE = new Set(["state", "requests", "grants", "denied_seconds", "activity"]);

export default function view(root, { signal }) {
  const body = h("div", { class: "stack" }, loading());
  const lead = "Outside programs that use this building’s tools. Each needs its token, and then your approval.";
  const header = h("header", null, h("h1", null, "MCP clients"), h("p", { class: "hint" }, lead));
  fill(root, h("div", { class: "page mcp" }, header, body));
  const renew = scope(signal);
  let built, cards;

  function onData(server) {
    // The configuration is another only after a restart.
    const configuration = JSON.stringify(server, (key, value) => (LIVE.has(key) ? undefined : value));
    if (configuration !== built) {
      built = configuration;
      const lifetime = renew();
      cards = server.clients.map((client) => clientCard(client, lifetime));
      fill(body, cards.length ? [cards.map(({ node }) => node), setupCard(server)] : noClients());
    }
    server.clients.forEach((client, index) => cards[index].update(client));
  }

  function onError(error) {
    built = null;
    fill(body, notice("bad", error.message));
  }

  watch("mcp_clients", {}, { signal, onData, onError });
}

function noClients() {
  const digits = Array.from(crypto.getRandomValues(new Uint8Array(40)), (byte) => (byte % 16).toString(16));
  const lines = [
    `mcp.client.laptop.token = ${digits.join("")}`,
    "# What it may change. By default, nothing.",
    "#mcp.client.laptop.writable = k.light.*",
  ];
  return emptyState(
    "plug",
    "No MCP client yet",
    "Claude Code, Cursor and other programs can use this building’s values, history and cameras.",
    "Add these lines and restart the driver. The token is a fresh, random one.",
    snippet("config/aigen.ini", lines.join("\n")),
  );
}
