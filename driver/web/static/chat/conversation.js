// What the chat's parts all need to know about a conversation on the driver.

import { base } from "../lib/api.js";

export const pathOf = (...parts) => ["/assistant/conversations", ...parts.map(encodeURIComponent)].join("/");

export const isRunning = (state) => state?.status === "thinking" || state?.status === "compacting";

/** It must stay in the folder once the browser has tidied it. */
const isUnder = (folder) => (url) =>
  typeof url === "string" && url.startsWith(folder) && new URL(url, location.origin).pathname.startsWith(folder);

export const isOurs = isUnder(`${base}/`);
export const isDownload = isUnder(`${base}/files/`);
