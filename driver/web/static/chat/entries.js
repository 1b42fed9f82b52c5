// The transcript's entries. Each kind returns `{ node, update(entry) }`.

import { fill, h } from "../lib/dom.js";
import { bytes, shortTime, siteTime } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { action, badge, copy, iconButton, notice } from "../lib/ui.js";
import { fileCard } from "./downloads.js";
import { draw } from "./markdown.js";
import { work } from "./work.js";

const speaker = (name) => h("h2", { class: "unseen" }, name);
const when = (time) => h("time", { datetime: time, title: siteTime(time) }, shortTime(time));

/** For the kinds that hardly ever change, and are then drawn anew. */
const whole = (kind, content) => () => {
  const node = h("div", { class: kind });
  return { node, update: (entry) => fill(node, content(entry)) };
};

const attachment = ({ name, size }) =>
  h("li", { title: `${name}, ${bytes(size)}` }, icon("file"), h("bdi", null, name));

const user = whole("user", ({ time, text, files }) => [
  speaker("You"),
  files.length > 0 && h("ul", null, files.map(attachment)),
  text && h("p", { dir: "auto", title: siteTime(time) }, text),
]);

const files = whole("files", (entry) => h("ul", { "aria-label": "Files to download" }, entry.files.map(fileCard)));

const note = whole("note", ({ tone, text, detail }) => {
  const node = notice(tone, detail ? h("details", null, h("summary", null, text), h("p", null, detail)) : text);
  // It is history, and the transcript announces what is news.
  node.role = "note";
  return node;
});

function answer() {
  const prose = h("div", { class: "prose" });
  const footer = h("footer", { class: "hint" });
  const views = [];
  return {
    node: h("div", { class: "answer" }, speaker("Assistant"), prose, footer),
    update({ blocks, final, text, time, model_name, truncated }) {
      draw(prose, views, blocks);
      footer.hidden = !final;
      if (!final) return;
      const copier = iconButton("Copy the answer", "copy", { onclick: action(() => copy(text)) });
      fill(footer, copier, truncated && badge("Cut short", "warning"), h("span", null, model_name, " · ", when(time)));
    },
  };
}

const KINDS = { user, answer, work, files, note };

/** `conversation()` gives the id. */
export const entryView = (kind, conversation) => KINDS[kind](conversation);
