// The Client Assistant beside a page, and over it on a phone. Its code is fetched when it is first opened.

import { h } from "../lib/dom.js";
import { iconButton } from "../lib/ui.js";

const narrow = matchMedia("(width <= 56rem)");

export class Panel {
  node = h("aside", { class: "panel", "aria-label": "Assistant", hidden: true, onkeydown: this.#key.bind(this) });
  #page; #chat; #opener;

  constructor(page) {
    this.#page = page;
    narrow.addEventListener("change", () => this.#cover());
  }

  async open() {
    this.#opener = document.activeElement;
    const { Chat } = await import("../chat/chat.js");
    this.node.hidden = false;
    this.#cover();
    const controls = iconButton("Close the Assistant", "close", { onclick: () => this.close() });
    this.#chat ??= new Chat(this.node, { signal: new AbortController().signal, controls });
    this.node.querySelector("textarea")?.focus();
  }

  close() {
    this.node.hidden = true;
    this.#cover();
    this.#opener?.focus();
  }

  #cover() {
    this.#page.inert = narrow.matches && !this.node.hidden;
  }

  /** Escape first closes whatever is open within the chat. */
  #key(event) {
    const isTaken =
      event.defaultPrevented || event.target.closest(".sessions") || this.node.querySelector(":popover-open");
    if (event.key === "Escape" && !event.isComposing && !isTaken) this.close();
  }
}
