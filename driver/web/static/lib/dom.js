// Pages are built from nodes and never from markup, so text cannot become script.

const shown = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

function build(node, attributes, children) {
  node.append(...shown(children));
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (value == null) continue;
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") for (const property in value) node.style.setProperty(property, value[property]);
    else if (name === "value" || name === "checked") node[name] = value;
    else if (typeof value === "boolean" && !name.startsWith("aria-")) node.toggleAttribute(name, value);
    else node.setAttribute(name, value);
  }
  return node;
}

/** h("a", { href, onclick }, "text", node, [more]). Children that are null or false are left out. */
export const h = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const fill = (node, ...children) => node.replaceChildren(...shown(children));

let ids = 0;
export const newId = () => `id-${++ids}`;

/** For a module to await, so that its view never shows unstyled: await stylesheet(import.meta.resolve("./x.css")). */
export const stylesheet = (href) =>
  new Promise((onload) => document.head.append(h("link", { rel: "stylesheet", href, onload, onerror: onload })));
