// The driver's description of the object types: objects.toml.

import { api } from "../lib/api.js";

export const objects = await api.get("/project/objects");

const defaults = new Map(
  Object.entries(objects.types).map(([type, { attributes }]) => [type, defaultsIn(attributes)]),
);
const OF_A_PLACEHOLDER = { ...defaultsIn(objects.common), width: "120", height: "48" };

function defaultsIn(attributes) {
  const given = Object.entries(attributes).filter(([, attribute]) => attribute.default != null);
  return Object.fromEntries(given.map(([name, attribute]) => [name, attribute.default]));
}

export const defaultsOf = (type) => defaults.get(type) ?? OF_A_PLACEHOLDER;

export const isBound = (type, name, text) =>
  text.startsWith("=") && (defaults.has(type) ? objects.types[type].attributes : objects.common)[name]?.live === true;
