import { fill, h } from "../../lib/dom.js";
import { objectIcon } from "../icons.js";
import { MISSING, colorOf, isTrue, numberOf, withUnit } from "../values.js";

function worded(value, { decimals, unit }) {
  const [number, places] = [numberOf(value), numberOf(decimals)];
  const isRounded = number !== undefined && places >= 0 && places <= 20;
  const rounded = isRounded && number.toFixed(places).replace(/^-(?=[0.]*$)/, "") + (value.endsWith("%") ? "%" : "");
  return value && withUnit(rounded || value, unit);
}

export default function text(host, context) {
  const box = h("div", { class: "words" });
  host.append(box);
  let shown;
  return {
    update(attributes) {
      const { text: written, datapoint, label, icon, size, bold, align, color } = attributes;
      const value = written !== undefined ? written : datapoint ? context.value() : "";
      const words = value === null ? null : worded(value, attributes);
      shown = { label: label ?? undefined, text: words, stale: context.isStale || undefined };
      const missing = words === null && h("span", { class: "missing", role: "img", "aria-label": "no value" }, MISSING);
      const stale = context.isStale && h("span", { class: "unseen" }, " (out of date)");
      fill(box, objectIcon(icon), h("p", null, label && h("small", null, label), missing || words, stale));
      box.dataset.align = align;
      box.style.fontSize = `${numberOf(size, 16)}px`;
      box.style.fontWeight = isTrue(bold) ? 650 : "";
      box.style.color = colorOf(color);
    },
    describe: () => shown,
  };
}
