// Where the chat is narrow, the session list slides over it. The style sheet decides when that is.

import { h } from "../lib/dom.js";
import { onResize } from "../lib/lifetimes.js";
import { iconButton } from "../lib/ui.js";

export function drawer(panel, main, signal) {
  const opener = iconButton("Conversations", "menu", { "aria-expanded": false, onclick: () => set(true) });
  const closer = iconButton("Close the list", "close", { onclick: () => set(false) });
  const shade = h("div", { class: "shade", onclick: () => set(false) });
  for (const node of [opener, closer]) node.classList.add("when-narrow");
  panel.firstChild.append(closer);

  function set(isOpen) {
    if (isOpen === main.inert) return;
    opener.ariaExpanded = main.inert = isOpen;
    panel.classList.toggle("open", isOpen);
    (isOpen ? closer : opener).focus();
  }

  panel.addEventListener("keydown", ({ key }) => key === "Escape" && set(false));
  onResize([opener], signal, () => opener.offsetWidth || set(false));
  return { opener, shade, close: () => set(false) };
}
