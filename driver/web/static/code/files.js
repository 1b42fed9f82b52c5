// The open files. They outlast the view, so that undo does, and so that typing is still sent after leaving it.

import { api } from "../lib/api.js";
import { watch } from "../lib/live.js";
import { inTab } from "../lib/storage.js";
import { toast } from "../lib/ui.js";
import { OpenFile } from "./file.js";

const STASH = "code.unsent.1";

/** By name, in the order of their tabs. */
export const files = new Map();
/** Tells of "change" in any of them. */
export const events = new EventTarget();

const changed = () => events.dispatchEvent(new Event("change"));
const unsent = () => [...files.values()].filter((file) => file.isUnsent);
const reopening = new Set();
const stashed = new Map(inTab.read(STASH));

/** Resolves once the driver has told which are open. */
export const ready = new Promise((resolve, onError) =>
  watch("code", {}, { onError, onData: (items) => resolve(hear(items)) }),
);

function hear(items) {
  for (const item of items) {
    if (!files.has(item.name)) {
      files.set(item.name, new OpenFile(item.name, stashed.get(item.name)));
      files.get(item.name).addEventListener("change", changed);
      stashed.delete(item.name);
    }
    files.get(item.name).hear(item);
  }
  const open = new Set(items.map(({ name }) => name));
  for (const [name, file] of files) if (!open.has(name)) file.isUnsent ? reopen(name) : files.delete(name);
  for (const name of stashed.keys()) reopen(name);
  changed();
}

/** It was closed elsewhere while this page had typing to send. */
async function reopen(name) {
  if (reopening.has(name)) return;
  reopening.add(name);
  try {
    await api.post("/code/open", { name }).catch(() => api.post("/code/create", { name }));
    reopening.delete(name);
  } catch (error) {
    if (error.code === "unreachable") reopening.delete(name);
    else toast(`${name} could not be opened again, so copy what you typed. ${error.message}`, "bad");
  }
}

/** The file, once the feed has brought it. */
export function arrived(name) {
  return new Promise((resolve, reject) => {
    const signal = AbortSignal.timeout(10_000);
    const look = () => files.has(name) && resolve(files.get(name));
    events.addEventListener("change", look, { signal });
    signal.addEventListener("abort", () => reject(new Error(`${name} did not open.`)));
    look();
  });
}

/** `verb` is "open" or "create". */
export const obtain = async (verb, name) => arrived((await api.post(`/code/${verb}`, { name })).name);

/** Nobody saves or discards an edit that came after they were asked. `heard` is what `file.heard` was then. */
function checkSeen(file, heard) {
  if (file.heard !== heard) throw new Error(`${file.name} has just been changed elsewhere. Look at it again first.`);
}

/** Once the driver has all that was typed. */
export async function order(verb, file, heard, more) {
  await file.flush();
  checkSeen(file, heard);
  return api.post(`/code/${verb}`, { name: file.name, revision: file.revision, ...more });
}

export async function close(file, heard, isDiscarding) {
  // What the driver will not take can still be discarded.
  await file.flush().catch((error) => (isDiscarding && error.code !== "unreachable") || Promise.reject(error));
  if (isDiscarding) checkSeen(file, heard);
  const discarding = isDiscarding ? file.revision : "";
  await api
    .post("/code/close", { name: file.name, discarding })
    .catch((error) => error.code === "unknown" || Promise.reject(error));
  file.abandon();
  files.delete(file.name);
  changed();
}

addEventListener("beforeunload", (event) => unsent().length && event.preventDefault());
addEventListener("pagehide", () =>
  inTab.write(STASH, [...stashed, ...unsent().map((file) => [file.name, file.stash])]),
);
