// The object types that are drawn: those of objects.toml.

import button from "./button.js";
import camera from "./camera.js";
import container from "./container.js";
import image from "./image.js";
import placeholder from "./placeholder.js";
import slider from "./slider.js";
import toggle from "./switch.js";
import text from "./text.js";

export const WIDGETS = {
  button,
  camera,
  container,
  image,
  slider,
  switch: toggle,
  text,
};

export const widgetOf = (type) => (Object.hasOwn(WIDGETS, type) ? WIDGETS[type] : placeholder);
