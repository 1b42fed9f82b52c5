// Keeps the end of the transcript in view, until the reader looks elsewhere.

import { h } from "../lib/dom.js";
import { onResize } from "../lib/lifetimes.js";
import { iconButton } from "../lib/ui.js";

const AT_END = 4;
const NEAR_END = 80;

export function scrolling(content, signal) {
  const scroller = h("section", { class: "scroller following", "aria-label": "Transcript", tabindex: 0 }, content);
  const jump = iconButton("Jump to the end", "down", { hidden: true, onclick: () => (scroller.focus(), toEnd()) });
  jump.classList.add("jump");
  const below = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;
  let isFollowing = true;
  let top = 0;

  function follow(should) {
    scroller.classList.toggle("following", (isFollowing = should));
    jump.hidden = should || below() < NEAR_END;
  }

  function toEnd() {
    follow(true);
    scroller.scrollTop = scroller.scrollHeight;
    top = scroller.scrollTop;
  }

  scroller.addEventListener("scroll", () => {
    const moved = scroller.scrollTop - top;
    top = scroller.scrollTop;
    if (moved < 0) follow(isFollowing && below() <= AT_END);
    else if (moved > 0) follow(isFollowing || below() < NEAR_END);
  });
  // What a reader opens or selects must not slide away.
  content.addEventListener("click", ({ target }) => target.closest("summary") && follow(false));
  const selected = () => {
    const selection = getSelection();
    if (!selection.isCollapsed && content.contains(selection.anchorNode)) follow(false);
  };
  document.addEventListener("selectionchange", selected, { signal });

  onResize([content, scroller], signal, () => (isFollowing ? toEnd() : follow(false)));
  return { node: h("div", { class: "transcript" }, scroller, jump), toEnd };
}
