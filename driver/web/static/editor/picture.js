// Paints nodes as the browser draws them: a copy of them, with the page's styles, is loaded as an SVG picture.
// Nothing here waits for a frame, since a tab in the background draws none.

import { h } from "../lib/dom.js";

const NOT_XML = /[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]/g;
const STILL = "*, ::before, ::after { animation: none !important; transition: none !important; }";

/** Media queries are settled here, since the picture has a viewport and preferences of its own. */
function styles() {
  const textOf = (sheet) =>
    [...sheet.cssRules].map((rule) => (rule.styleSheet ? textOf(rule.styleSheet) : rule.cssText)).join("\n");
  const text = [...document.styleSheets, ...document.adoptedStyleSheets].map(textOf).join("\n");
  return (
    text.replace(/@media ([^{]+)\{/g, (_, query) => `@media ${matchMedia(query).matches ? "all" : "not all"} {`) + STILL
  );
}

/** A picture's scrollbars always take room, which those of a phone or a Mac do not. */
function scrollbars() {
  const probe = document.body.appendChild(
    h("div", { style: { position: "fixed", overflow: "scroll", width: "50px" } }),
  );
  const takeRoom = probe.offsetWidth > probe.clientWidth;
  probe.remove();
  return takeRoom ? "" : "* { scrollbar-width: none !important; }";
}

/** A picture can load nothing, so it carries the pixels, and no more of them than show. */
function embedded(source, scale) {
  const [width, height] = [source.naturalWidth ?? source.width, source.naturalHeight ?? source.height];
  if (!width || !height || source.complete === false) return null;
  const needed = scale * Math.max(source.offsetWidth / width, source.offsetHeight / height);
  const factor = getComputedStyle(source).objectFit === "none" ? 1 : Math.min(needed, 4096 / Math.max(width, height));
  const canvas = h("canvas", { width: Math.ceil(width * factor) || 1, height: Math.ceil(height * factor) || 1 });
  Object.assign(canvas.getContext("2d"), { imageSmoothingQuality: "high" }).drawImage(
    source,
    0,
    0,
    canvas.width,
    canvas.height,
  );
  return canvas.toDataURL();
}

function copyOf(root, scale) {
  const copy = root.cloneNode(true);
  const copies = copy.querySelectorAll("img, canvas, input, option");
  const made = new Map();
  root.querySelectorAll("img, canvas, input, option").forEach((source, at) => {
    let twin = copies[at];
    if (source.matches("option")) return twin.toggleAttribute("selected", source.selected);
    if (source.matches("input"))
      return Object.assign(twin, { defaultValue: source.value, defaultChecked: source.checked });
    if (source.matches("canvas"))
      twin.replaceWith((twin = h("img", { class: source.className, style: lookOf(source) })));
    const name = source.src ? `${source.offsetWidth} ${source.offsetHeight} ${source.src}` : source;
    if (!made.has(name)) made.set(name, embedded(source, scale));
    twin.removeAttribute("loading");
    if (made.get(name)) twin.src = made.get(name);
    Object.assign(twin.style, { width: getComputedStyle(source).width, height: getComputedStyle(source).height });
  });
  return copy;
}

function lookOf(node) {
  const style = getComputedStyle(node);
  return Object.fromEntries([...style].map((name) => [name, style.getPropertyValue(name)]));
}

/** Resolves to a canvas with `area` of `root`, which is `size` large, at `scale`. */
export async function paint(root, size, area, scale) {
  const { theme } = document.documentElement.dataset;
  const isDark = theme === "dark" || (theme !== "light" && matchMedia("(prefers-color-scheme: dark)").matches);
  const body = h("body", { "data-role": "manager", style: { "color-scheme": isDark ? "dark" : "light" } });
  Object.assign(body.style, { display: "block", width: `${size.width}px`, height: `${size.height}px` });
  body.append(copyOf(root, scale));
  const xml = (node) => new XMLSerializer().serializeToString(node);
  const [width, height] = [area.width, area.height].map((length) => Math.max(1, Math.round(length * scale)));
  const css = xml(new Text(styles() + scrollbars()));
  const text = `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" preserveAspectRatio="none"
    viewBox="${area.x} ${area.y} ${area.width} ${area.height}" data-theme="${isDark ? "dark" : "light"}"
    font-size="${getComputedStyle(document.documentElement).fontSize}"><style>${css}</style>
    <foreignObject width="${size.width}" height="${size.height}">${xml(body)}</foreignObject></svg>`;
  // A blob: address would taint the canvas.
  const src = `data:image/svg+xml,${encodeURIComponent(text.replace(NOT_XML, "\ufffd").toWellFormed())}`;
  const picture = await new Promise((resolve, reject) => {
    const onerror = () =>
      reject(new Error("This browser could not draw the page. Ask the user to try Chrome or Edge."));
    const image = h("img", { onload: () => resolve(image), onerror, src });
  });
  const canvas = h("canvas", { width, height });
  const pen = canvas.getContext("2d");
  pen.fillStyle = getComputedStyle(document.body).backgroundColor;
  pen.fillRect(0, 0, width, height);
  pen.drawImage(picture, 0, 0);
  return canvas;
}
