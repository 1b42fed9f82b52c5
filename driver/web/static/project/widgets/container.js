import { fill, h } from "../../lib/dom.js";
import { objectIcon } from "../icons.js";
import { colorOf } from "../values.js";

export default function container(host) {
  const heading = h("h2");
  const inside = h("div", { class: "inside" });
  const box = h("div", { class: "group", role: "group" }, heading, inside);
  host.append(box);
  return {
    inside,
    update({ label, icon, variant, color }) {
      fill(heading, objectIcon(icon), h("span", null, label));
      heading.hidden = !label;
      box.ariaLabel = label || null;
      box.classList.toggle("raised", variant !== "plain");
      const tint = colorOf(color);
      box.style.background = tint && `color-mix(in srgb, ${tint} 14%, var(--surface))`;
    },
    describe: () => ({ label: heading.textContent }),
  };
}
