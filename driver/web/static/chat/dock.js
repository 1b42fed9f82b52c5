// The Assistant as a panel beside any other view of the Manager. It shows the conversation that was last on show.

import { fill, h } from "../lib/dom.js";
import { icon } from "../lib/icons.js";
import { inTab } from "../lib/storage.js";
import { emptyState, iconButton } from "../lib/ui.js";

const KEY = "dock.1";
const narrow = matchMedia("(width <= 45rem)");
const state = { isOpen: false, id: undefined, ...inTab.read(KEY) };
const panel = h("aside", { class: "dock", "aria-label": "Assistant", hidden: true });
const toggle = h(
  "button",
  { type: "button", title: "The Assistant, beside this view", "aria-expanded": false, onclick: onToggle },
  icon("panel"),
  "Panel",
);
let view = "assistant";
let lastBeside = "#/status";
let showing;

const change = (changes) => inTab.write(KEY, Object.assign(state, changes));

/** The Assistant's view tells which conversation it shows. */
export const remember = (id) => change({ id });

export const addressOf = (id) => (id ? `#/assistant/${encodeURIComponent(id)}` : "#/assistant");

/** Goes to an address. A chat that was in sight stays so. */
export function leaveFor(hash) {
  if (view === "assistant") change({ isOpen: true });
  location.hash = hash;
}

/** For the shell: its nodes, and what to call with each view's name. The first link is the Assistant's. */
export function dock(links) {
  narrow.addEventListener("change", render);
  addEventListener("hashchange", ({ oldURL }) => {
    const { hash } = new URL(oldURL);
    if (/^#\/(?!assistant)./.test(hash)) lastBeside = hash;
  });
  // On a phone the panel covers the view that a link leads to.
  for (const link of links) link.addEventListener("click", () => narrow.matches && setOpen(false));
  // From the panel, the Assistant's own view goes on with the same conversation.
  links[0].addEventListener("click", (event) => {
    if (view === "assistant" || !state.isOpen || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    location.hash = addressOf(state.id);
  }, { capture: true });
  return {
    panel,
    toggle,
    onView(name) {
      view = name;
      render();
    },
  };
}

function setOpen(isOpen) {
  change({ isOpen });
  render();
}

function onToggle() {
  if (view === "assistant") leaveFor(lastBeside);
  else setOpen(!state.isOpen);
}

async function render() {
  const isShown = state.isOpen && view !== "assistant";
  toggle.ariaExpanded = isShown;
  panel.hidden = !isShown;
  panel.previousElementSibling.inert = isShown && narrow.matches;
  if (isShown === Boolean(showing)) return;
  showing?.abort();
  fill(panel);
  showing = isShown ? new AbortController() : null;
  if (!showing) return;
  const { signal } = showing;
  const closer = iconButton("Close the panel", "close", { onclick: () => (setOpen(false), toggle.focus()) });
  try {
    const { Chat } = await import("./chat.js");
    if (!signal.aborted) new Chat(panel, { signal, id: state.id, controls: closer, onMove: remember });
  } catch (error) {
    fill(panel, emptyState("alert", "The Assistant could not be shown", error.message, closer));
  }
}
