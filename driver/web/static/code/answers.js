// What the Code Editor's tools ask of this page.

import { leaveFor } from "../chat/dock.js";
import { toast } from "../lib/ui.js";
import { arrived, files, ready } from "./files.js";
import { addressOf, wanted } from "./wanted.js";

export async function flush() {
  await ready;
  await Promise.all([...files.values()].map((file) => file.flush()));
}

export async function show({ name, line }) {
  await arrived(name);
  const isInView = /^#\/code\b/.test(location.hash);
  // The next keys, and Ctrl+S, would go to the other file.
  if (isInView && name !== wanted.name && files.get(wanted.name)?.isBeingTyped)
    return void toast(`The Assistant is working on ${name}, in another tab.`);
  wanted.set(name, line);
  if (!isInView) leaveFor(addressOf(name));
}
