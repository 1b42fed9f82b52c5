import { svg } from "./dom.js";

const circle = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const RING = circle(12, 12, 9);

// Strokes on a grid of 24.
const PATHS = {
  alert: "M12 4 2.5 20h19zM12 10v4.5M12 17.3v.2",
  attach: "M17 8v8a5 5 0 0 1-10 0V6.5a3.25 3.25 0 0 1 6.5 0V16a1.5 1.5 0 0 1-3 0V8",
  back: "M19 12H5M11 6l-6 6 6 6",
  backward: "M9 5V4h11v11h-1M4 9h11v11H4zM9.5 12v5M7.5 15l2 2 2-2",
  camera: `M3 8h4l2-3h6l2 3h4v11H3z${circle(12, 13, 3.2)}`,
  chart: "M4 4v16h16M8 15l4-5 3 3 5-6",
  chat: "M4 5h16v11H10l-5 4v-4H4z",
  check: "M5 12.5l4.5 4.5L19 7.5",
  clock: `${RING}M12 7v5l3.5 2`,
  close: "M6 6l12 12M18 6 6 18",
  code: "M8 7l-5 5 5 5M16 7l5 5-5 5M13.5 5l-3 14",
  compress: "M4 12h16M12 3v6M9 6l3 3 3-3M12 21v-6M9 18l3-3 3 3",
  copy: "M9 9h11v11H9zM15 5V4H4v11h1",
  down: "M6 9l6 6 6-6",
  download: "M12 4v11M7 10l5 5 5-5M5 20h14",
  edit: "M4 20l1-4.5L16 4.5l3.5 3.5L8.5 19zM14 6.5l3.5 3.5",
  eye: `M2.5 12c5-8.5 14-8.5 19 0-5 8.5-14 8.5-19 0z${circle(12, 12, 2.6)}`,
  file: "M6 3h8l5 5v13H6zM14 3v5h5",
  filter: "M4 6h16M7 12h10M10 18h4",
  forward: "M5 9H4v11h11v-1M9 4h11v11H9zM14.5 12V7M12.5 9l2-2 2 2",
  grid: "M4 9h16M4 15h16M9 4v16M15 4v16",
  info: `${RING}M12 11v5.5M12 7.7v.2`,
  keyboard: "M3 6h18v12H3zM7 10h.1M12 10h.1M17 10h.1M8 14.5h8",
  left: "M15 6l-6 6 6 6",
  layout: "M4 4h16v16H4zM4 10h16M10 10v10",
  list: "M9 6h11M9 12h11M9 18h11M4.5 6h.1M4.5 12h.1M4.5 18h.1",
  lock: "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3",
  menu: "M4 6h16M4 12h16M4 18h16",
  minus: "M5 12h14",
  panel: "M3.5 5h17v14h-17zM14 5v14M16.5 9h1.5M16.5 12h1.5",
  person: `${circle(12, 8, 4)}M4.5 20.5c1-7.5 14-7.5 15 0`,
  picture: `M4 5h16v14H4zM4 17l5-5 4 4 2.5-2.5L20 18${circle(15.5, 9.5, 0.8)}`,
  plug: "M9 3v5M15 3v5M6 8h12v3a6 6 0 0 1-12 0zM12 17v4",
  plus: "M12 5v14M5 12h14",
  press: "M3 7h18v10H3zM8 12h8",
  pulse: "M3 12h4l3-7 4 14 3-7h4",
  redo: "M15 5l5 5-5 5M20 10H9a4.5 4.5 0 0 0 0 9h3",
  retry: "M19.5 13.5A7.7 7.7 0 1 1 18.5 8M19.5 3.5V8.5h-5",
  right: "M9 6l6 6-6 6",
  search: `${circle(10.5, 10.5, 6.5)}M15.5 15.5 20 20`,
  send: "M12 19V5M6 11l6-6 6 6",
  settings: `M4 7h9M17 7h3M4 17h3M11 17h9${circle(15, 7, 2)}${circle(9, 17, 2)}`,
  star: "M12 3.5l2.6 5.6 6 .7-4.5 4.1 1.2 6-5.3-3-5.3 3 1.2-6L3.4 9.8l6-.7z",
  stop: "M7 7h10v10H7z",
  text: "M5 7V5h14v2M12 5v14M9 19h6",
  toggle: `M8 7h8a5 5 0 0 1 0 10H8A5 5 0 0 1 8 7z${circle(16, 12, 1.8)}`,
  tool: "M20 8a5 5 0 0 1-6.8 4.7L6 20l-2-2 7.3-7.2A5 5 0 0 1 16 4l-2 3 3 3z",
  trash: "M4 7h16M9 7V4h6v3M6.5 7l1 13h9l1-13",
  undo: "M9 5l-5 5 5 5M4 10h11a4.5 4.5 0 0 1 0 9h-3",
  up: "M6 15l6-6 6 6",
};

export const strokes = (d) =>
  svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": true }, svg("path", { d }));

export const icon = (name) => strokes(PATHS[name]);
