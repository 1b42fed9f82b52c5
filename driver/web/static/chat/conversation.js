// What the chat's parts all need to know about a conversation on the driver.

import { base } from "../lib/api.js";

export const pathOf = (...parts) => ["/assistant/conversations", ...parts.map(encodeURIComponent)].join("/");

export const isRunning = (state) => state?.status === "thinking" || state?.status === "compacting";

/** Whether `url` is a path of the assistant's, and will stay one once the browser has tidied it. */
export const isOurs = (url) =>
  typeof url === "string" &&
  url.startsWith(`${base}/assistant/`) &&
  new URL(url, location.origin).pathname.startsWith(`${base}/assistant/`);
