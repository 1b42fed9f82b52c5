// Puts each MCP client's request for approval before the Manager, on whatever view is open.

import { h, newId, stylesheet } from "../lib/dom.js";
import { watch } from "../lib/live.js";
import { dialog } from "../lib/ui.js";
import { choices, countdown, terms } from "./approval.js";

await stylesheet(import.meta.resolve("./mcp.css"));

export function watchApprovals() {
  let requests = [];
  let shown;
  const putOff = new Set();

  function update() {
    const isPending = (id) => requests.some((request) => request.id === id);
    for (const id of putOff) if (!isPending(id)) putOff.delete(id);
    markLink(requests.length);
    // Never changed in place: a click must not land on another request than the one that was read.
    if (shown) return isPending(shown.id) || shown.node.close();
    const request = requests.find(({ id }) => !putOff.has(id));
    if (!request) return;
    shown = { id: request.id, node: popup(request) };
    shown.node.addEventListener("close", () => {
      putOff.add(request.id);
      shown = null;
      update();
    });
  }

  watch("mcp_requests", {}, {
    onData(data) {
      requests = data.map((request) => ({ ...request, end: Date.now() + 1000 * request.seconds }));
      update();
    },
  });
}

function popup(request) {
  const closing = new AbortController();
  const { signal } = closing;
  // The focus starts on text, so that a key meant for the page beneath decides nothing.
  const lead = h(
    "p",
    { id: newId(), tabindex: -1, autofocus: true },
    "The MCP client ",
    h("strong", null, request.client),
    " asks to use this building’s tools. Approve it only if you expect it.",
  );
  const left = countdown((request.end - Date.now()) / 1000, signal);
  const footer = h(
    "footer",
    null,
    h("p", { class: "hint" }, "Request ", h("code", null, request.id), h("br"), "Expires in ", left),
    h("div", { class: "actions" }, choices(request, signal)),
  );
  const attributes = { class: "mcp", role: "alertdialog", "aria-describedby": lead.id };
  const node = dialog("Approve an MCP client?", h("div", { class: "stack" }, lead, terms(request), footer), attributes);
  node.addEventListener("close", () => closing.abort());
  return node;
}

/** For those that were put off. */
function markLink(waiting) {
  const link = document.querySelector(".rail a[href='#/mcp']");
  link.classList.toggle("mcp-waiting", waiting > 0);
  link.ariaDescription = waiting ? `${waiting} waiting for approval` : null;
}
