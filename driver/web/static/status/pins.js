// The watch list, which this browser remembers.

import { onDevice } from "../lib/storage.js";
import { announce, toast } from "../lib/ui.js";

const KEY = "status.pinned";
const MOST = 200;
const changes = new EventTarget();
const read = () => onDevice.read(KEY) ?? [];
let names = read();

function change(next) {
  names = next;
  changes.dispatchEvent(new Event("change"));
}

addEventListener("storage", ({ key }) => key === KEY && change(read()));

export const pinned = () => names;

export const onPins = (listener, signal) => changes.addEventListener("change", listener, { signal });

export function togglePin(name) {
  const others = names.filter((each) => each !== name);
  const isNew = others.length === names.length;
  if (isNew && names.length >= MOST) return toast(`The watch list holds ${MOST} datapoints. Unpin one first.`, "bad");
  change(isNew ? [...names, name] : others);
  onDevice.write(KEY, names);
  announce(`${isNew ? "Pinned" : "Unpinned"} ${name}`);
}
