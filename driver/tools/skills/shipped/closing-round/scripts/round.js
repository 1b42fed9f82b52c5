// Reports what is on, open or unlocked, and switches off what it is asked and allowed to.
const MOST_LISTED = 50;
const MOST_WRITES = 200;
const GUARDS = /\b(contact|door|window|gate|lock)$/;

// A wish that is misread could switch off what was to stay on.
const FIELDS = { switchOff: "boolean", switches: "boolean", room: "string", keep: "object" };
const wish = input ?? {};
if (typeof wish !== "object" || Object.entries(wish).some(([field, value]) => typeof value !== FIELDS[field])) {
  throw new Error('the input is like {"switchOff": true, "switches": false, "room": "Hall", "keep": ["Porch light"]}');
}

const plain = (text) => String(text).trim().toLowerCase();
const title = ({ label, name, room }) => (label || name) + (room ? ` (${room})` : "");
const isSwitched = ({ kind }) => kind === "light" || kind === "switch";
const keep = [wish.keep ?? []].flat().map(plain);
const unmatched = new Set(keep);
const found = { unlocked: [], open: [], on: [], "not checked": [] };
const toSwitchOff = [];
let checked = 0;

function visit(device) {
  const keptAs = [device.name, device.label, device.room].map(plain).filter((word) => keep.includes(word));
  for (const word of keptAs) unmatched.delete(word);
  if (wish.room && plain(device.room) !== plain(wish.room)) return;
  if (!isSwitched(device) && !GUARDS.test(device.kind)) return;
  checked += 1;
  // Where the catalog gives no states, a device may still report a word.
  const state = device.state ?? plain(device.value);
  if (device.value === null || device.stale) {
    found["not checked"].push(`${title(device)}: ${device.stale ? "its value is stale" : "no value"}`);
  } else if (state === "on" && isSwitched(device)) {
    const isMeant = wish.switchOff && !keptAs.length && (device.kind === "light" || wish.switches);
    if (isMeant && device.writable && toSwitchOff.length < MOST_WRITES) toSwitchOff.push(device);
    else found.on.push(title(device) + (isMeant && !device.writable ? ": not in writable" : ""));
  } else if (state === "open" || state === "unlocked") {
    found[state].push(title(device));
  } else if (!["closed", "locked"].includes(state) && !(state === "off" && isSwitched(device))) {
    found["not checked"].push(`${title(device)}: reads ${state}, which is not known to mean off, closed or locked`);
  }
}

for (let offset = 0, part; (part = deviceList(offset)).length; offset += part.length) part.forEach(visit);
if (!checked) throw new Error(`the catalog has no light, switch, contact or lock${wish.room ? " in that room" : ""}`);
if (unmatched.size) throw new Error(`keep: no device or room is called ${[...unmatched].join(", ")}`);

for (const device of toSwitchOff) if (!ioSet(device.name, "off")) found.on.push(title(device));

const lines = [`Devices in the round: ${checked}`];
for (const [state, titles] of Object.entries(found)) {
  lines.push(`${wish.switchOff && state === "on" ? "left on" : state}: ${titles.length}`);
  lines.push(...titles.sort().slice(0, MOST_LISTED).map((text) => `- ${text}`));
  if (titles.length > MOST_LISTED) lines.push(`- and ${titles.length - MOST_LISTED} more; ask for one room`);
}
return lines.join("\n");
