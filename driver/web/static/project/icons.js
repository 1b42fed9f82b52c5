// The icons of objects.toml: the Manager's own, and these.

import { icon, strokes } from "../lib/icons.js";

const SHARED = `alert back camera chart chat check clock down info left list lock minus person plug plus right settings
  star stop trash up`.split(/\s+/);

// Strokes on a grid of 24.
const PATHS = {
  battery: "M3 8h16v9H3zM21.5 11v3M6.5 11v3M10 11v3",
  bed: "M3 6v13M3 16h18v3M21 16v-3a3 3 0 0 0-3-3h-7v6M6 12.5h2",
  bell: "M4.5 17h15L18 14v-4a6 6 0 0 0-12 0v4zM10 20.5h4",
  blinds: "M3 4h18M5 4v12h14V4M5 8h14M5 12h14M12 16v4.5",
  cancel: "M6 6l12 12M18 6 6 18",
  car: "M3.5 17v-5L6 6h12l2.5 6v5zM3.5 12h17M6.5 17v2.5M17.5 17v2.5",
  door: "M6 21V3h12v18M3.5 21h17M14.5 12v.5",
  fan: "M12 12C7 6 11 2 14 3.5S14 10 12 12c7.5-1.5 9.5 4 6.5 6S13 15 12 12c-2.5 7.5-8 6.5-8.5 3S9 11.5 12 12",
  fire: "M12 3c1 4 6 6 6 12a6 6 0 0 1-12 0c0-2 1-3.5 2.5-5 .5 1.5 1 2 2 2.5C10 9 10.5 6 12 3z",
  flash: "M13 3 5 13.5h6L10.5 21 19 10h-6.5z",
  home: "M3 11.5 12 4l9 7.5M5.5 9.5V20H10v-6h4v6h4.5V9.5",
  leaf: "M6.5 17.5C2 9 10 4 20 4c0 10-5 18-13.5 13.5zM4 20l10-10",
  lightbulb: "M9.5 17c0-3-3.5-4-3.5-8a6 6 0 0 1 12 0c0 4-3.5 5-3.5 8zM10 20.5h4",
  moon: "M20 14.5A8.5 8.5 0 1 1 9.5 4 7.5 7.5 0 0 0 20 14.5z",
  play: "M8 5v14l11-7z",
  power: "M12 3v9M7 6.5a8 8 0 1 0 10 0",
  shield: "M12 3l7.5 3v6c0 4.5-3.5 7.5-7.5 9-4-1.5-7.5-4.5-7.5-9V6z",
  snowflake: "M12 3v18M4.2 7.5l15.6 9M4.2 16.5l15.6-9M9.5 4l2.5 2.5L14.5 4M9.5 20l2.5-2.5 2.5 2.5",
  sofa: "M5 11V6h14v5M3 11h4v3h10v-3h4v7H3zM6 18v2M18 18v2",
  sun: "M8 12a4 4 0 1 0 8 0 4 4 0 1 0-8 0M12 3v2M12 19v2M3 12h2M19 12h2M5.6 5.6 7 7M17 17l1.4 1.4M5.6 18.4 7 17M17 7l1.4-1.4",
  thermometer: "M10 14V5a2 2 0 0 1 4 0v9a4 4 0 1 1-4 0zM12 17.5V11",
  water: "M12 3.5c3 4 6 7 6 11a6 6 0 0 1-12 0c0-4 3-7 6-11z",
  window: "M5 4h14v16H5zM12 4v16M5 12h14",
};

/** Takes HSYCO's `icon:cancel` and `mdi:home` too. Null for one that we do not have. */
export function objectIcon(written) {
  const name = written?.replace(/^(icon|mdi):|-outline$/g, "");
  if (SHARED.includes(name)) return icon(name);
  return Object.hasOwn(PATHS, name) ? strokes(PATHS[name]) : null;
}
