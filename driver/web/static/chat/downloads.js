// Links to generated files, which the driver keeps for a while only.

import { unreachable } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { bytes, shortTime } from "../lib/format.js";
import { icon } from "../lib/icons.js";
import { action, toast } from "../lib/ui.js";
import { isDownload } from "./conversation.js";

const gone = new Set();

function retire(link) {
  link.removeAttribute("href");
  link.classList.add("expired");
}

/** An answer may link to a file too, and all of its links expire together. */
function expire(url) {
  if (gone.has(url)) return;
  gone.add(url);
  for (const link of document.querySelectorAll("a.download[href]")) if (link.getAttribute("href") === url) retire(link);
}

async function isThere(url) {
  const { status } = await fetch(url, { method: "HEAD" }).catch(() => Promise.reject(unreachable()));
  if (status === 401) throw new Error("Reload the page to sign in again.");
  if (status === 404) expire(url);
  return status !== 404;
}

/** It asks first, since a browser would say no more of a file that is gone than that its download failed. */
export function downloadLink(url, ...content) {
  const save = action(async () => {
    if (await isThere(url)) h("a", { href: url, download: "" }).click();
    else toast("That file has expired. Ask for it again.", "warning");
  });
  const onclick = (event) => (event.preventDefault(), link.href && save());
  const link = h("a", { class: "download", href: url, download: "", onclick }, content);
  if (gone.has(url)) retire(link);
  return link;
}

export function fileCard({ name, size, url, expires, available }) {
  const isLive = available && isDownload(url);
  if (!isLive) expire(url);
  const words = h(
    "span",
    { class: "words" },
    h("bdi", { title: name }, name),
    isLive && h("span", { class: "hint while-live" }, `${bytes(size)} · until ${shortTime(expires)}`),
    h("span", { class: "hint once-expired" }, "Expired. Ask for it again."),
  );
  const link = downloadLink(url, icon("download"), words);
  // The driver is asked, as this device's clock may be wrong.
  if (isLive) setTimeout(() => link.isConnected && isThere(url).catch(() => {}), new Date(expires) - Date.now() + 1000);
  return h("li", null, link);
}
