// The watch list, which this browser remembers.

import { announce, toast } from "../lib/ui.js";

const KEY = "status.pinned";
const MOST = 200;
const changes = new EventTarget();
let names = read();

function read() {
  return localStorage.getItem(KEY)?.split(" ").filter(Boolean) ?? [];
}

function changed() {
  names = read();
  changes.dispatchEvent(new Event("change"));
}

addEventListener("storage", ({ key }) => key === KEY && changed());

export const pinned = () => names;

export const onPins = (listener, signal) => changes.addEventListener("change", listener, { signal });

export function togglePin(name) {
  const others = names.filter((each) => each !== name);
  const isNew = others.length === names.length;
  if (isNew && names.length >= MOST) return toast(`The watch list holds ${MOST} datapoints. Unpin one first.`, "bad");
  localStorage.setItem(KEY, (isNew ? [...names, name] : others).join(" "));
  announce(`${isNew ? "Pinned" : "Unpinned"} ${name}`);
  changed();
}
