// What the Code Editor's tools ask of this page.

import { leaveFor } from "../chat/dock.js";
import { arrived, files, ready } from "./files.js";
import { addressOf, wanted } from "./wanted.js";

export async function flush() {
  await ready;
  await Promise.all([...files.values()].map((file) => file.flush()));
}

export async function show({ name, line }) {
  await arrived(name);
  wanted.set(name, line);
  if (!/^#\/code\b/.test(location.hash)) leaveFor(addressOf(name));
}
