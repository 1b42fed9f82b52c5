// Draws the driver's tree of Markdown: text, or [tag, attributes, ...children]. Nothing in it is trusted.

import { h } from "../lib/dom.js";
import { action, copy, iconButton } from "../lib/ui.js";
import { isDownload } from "./conversation.js";
import { downloadLink } from "./downloads.js";

const PLAIN = new Set("p ul li blockquote code em strong s br hr thead tbody tr".split(" "));
const INLINE = new Set(["a", "code", "em", "strong", "s"]);
const SCHEMES = new Set(["http:", "https:", "mailto:"]);
const ALIGNMENTS = new Set(["left", "center", "right"]);

/** The words alone, as they would be read out. */
export function spoken(node) {
  if (typeof node === "string") return node;
  const [tag, , ...children] = node;
  return children.map(spoken).join("") + (INLINE.has(tag) ? "" : "\n");
}

/**
 * Makes `parent` show `nodes`, where `views` are what it shows now, and is updated. Nothing that is still right is
 * touched, and text that grows is added to, so that a reader's selection lasts.
 */
export function draw(parent, views, nodes) {
  for (const { outer } of views.splice(nodes.length)) outer.remove();
  nodes.forEach((node, index) => {
    let view = views[index];
    if (view?.node === node) return;
    const isText = typeof node === "string";
    // A link's look depends on its words too.
    const shape = isText ? "" : JSON.stringify(node[0] === "a" ? node : node.slice(0, 2));
    if (view?.shape !== shape) {
      const [outer, inner = outer] = isText ? [new Text()] : element(node);
      if (view) view.outer.replaceWith(outer);
      else parent.append(outer);
      view = views[index] = { shape, outer, inner, children: [] };
    }
    view.node = node;
    if (isText) retype(view.inner, node);
    else draw(view.inner, view.children, node.slice(2));
  });
}

function retype(textNode, text) {
  const old = textNode.data;
  let same = text.startsWith(old) ? old.length : 0;
  while (same < old.length && old[same] === text[same]) same++;
  textNode.replaceData(same, old.length - same, text.slice(same));
}

/** Returns the element, and the one for its children if that is another. */
function element(node) {
  const [tag, given] = node;
  if (PLAIN.has(tag)) return [h(tag, tag === "p" || tag === "ul" ? { dir: "auto" } : null)];
  // The page's own headings come first, and an answer's begin with # or with ##.
  if (/^h[1-6]$/.test(tag)) return [h(`h${Math.min(6, Math.max(3, +tag[1] + 1))}`)];
  if (tag === "ol") return [h("ol", { dir: "auto", start: Number.isInteger(+given.start) ? +given.start : null })];
  if (tag === "th" || tag === "td") return [h(tag, { class: ALIGNMENTS.has(given.align) ? given.align : null })];
  if (tag === "a") return link(given.href, spoken(node));
  if (tag === "pre") return codeBlock(given.language ?? node[2]?.[1]?.language);
  if (tag !== "table") return [h("span")];
  const table = h("table", { class: "table" });
  return [h("div", { class: "wide", role: "group", "aria-label": "Table", tabindex: 0 }, table), table];
}

/** Also for a tool's arguments and result. */
export function codeBlock(caption, text) {
  const pre = h("pre", { tabindex: 0 }, text);
  const copier = iconButton(text === undefined ? "Copy the code" : `Copy the ${caption.toLowerCase()}`, "copy", {
    onclick: action(() => copy(pre.textContent.replace(/\n$/, ""))),
  });
  return [h("div", { class: "code" }, h("div", null, h("span", null, String(caption ?? "")), copier), pre), pre];
}

function link(href, words) {
  if (isDownload(href)) return [downloadLink(href)];
  const url = URL.canParse(href) && new URL(href);
  if (!url || !SCHEMES.has(url.protocol)) return [h("span")];
  const place = url.host || url.pathname;
  const saysWhere = [place, `${url.protocol}//${place}`].some((start) => `${words}/`.startsWith(`${start}/`));
  const inner = h("span");
  const attributes = { href: url.href, title: url.href, target: "_blank", rel: "noopener noreferrer" };
  return [h("a", attributes, inner, !saysWhere && h("bdi", { class: "place" }, ` (${place})`)), inner];
}
