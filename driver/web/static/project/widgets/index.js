// The object types that are drawn: those of objects.toml.

import button from "./button.js";
import camera from "./camera.js";
import container from "./container.js";
import datalogger from "./datalogger.js";
import image from "./image.js";
import placeholder from "./placeholder.js";
import slider from "./slider.js";
import toggle from "./switch.js";
import table from "./table.js";
import text from "./text.js";
import timeline from "./timeline.js";

const WIDGETS = {
  button,
  camera,
  container,
  datalogger,
  image,
  slider,
  switch: toggle,
  table,
  text,
  timeline,
};

export const widgetOf = (type) => (Object.hasOwn(WIDGETS, type) ? WIDGETS[type] : placeholder);
