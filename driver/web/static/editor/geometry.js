// Boxes are {x, y, width, height}, in the project's pixels.

export const right = (box) => box.x + box.width;
const bottom = (box) => box.y + box.height;

export const asPos = ({ x, y }) => `x${Math.round(x)}y${Math.round(y)}`;

export const between = (a, b) => ({
  x: Math.min(a.x, b.x),
  y: Math.min(a.y, b.y),
  width: Math.abs(a.x - b.x),
  height: Math.abs(a.y - b.y),
});

/** Half a pixel of slack, since boxes are measured under a zoom. */
export const holds = (outer, { x, y, width = 0, height = 0 }) =>
  x >= outer.x - 0.5 && y >= outer.y - 0.5 && x + width <= right(outer) + 0.5 && y + height <= bottom(outer) + 0.5;

export function shared(a, b) {
  const [x, y] = [Math.max(a.x, b.x), Math.max(a.y, b.y)];
  const [width, height] = [Math.min(right(a), right(b)) - x, Math.min(bottom(a), bottom(b)) - y];
  return width > 0 && height > 0 ? { x, y, width, height } : null;
}

export const snapped = (value, grid) => Math.round(value / grid) * grid;

export function place(node, { x, y, width, height }, zoom) {
  const [left, top, wide, high] = [x, y, width, height].map((length) => `${length * zoom}px`);
  Object.assign(node.style, { left, top, width: wide, height: high });
  return node;
}

/** Returns a function from an object's key to where it is drawn on its page now, or to null if it is not. */
export function measure(surface) {
  const page = surface.node.getBoundingClientRect();
  const zoom = page.width / surface.node.offsetWidth;
  const unzoomed = (length) => Math.round((length / zoom) * 10) / 10;
  return (key) => {
    const drawn = surface.elementOf(key)?.getBoundingClientRect();
    if (!drawn || !(drawn.width || drawn.height)) return null;
    const [x, y, width, height] = [drawn.x - page.x, drawn.y - page.y, drawn.width, drawn.height].map(unzoomed);
    return { x, y, width, height };
  };
}
