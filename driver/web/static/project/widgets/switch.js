import { fill, h } from "../../lib/dom.js";
import { Commanding } from "../commanding.js";
import { objectIcon } from "../icons.js";
import { isTrue } from "../values.js";

export default function toggle(host, context) {
  const control = h("button", { type: "button", class: "switch", role: "switch", onclick: flip });
  const name = h("span", { class: "name" });
  const note = h("small");
  const commanding = new Commanding(host, context, draw);
  control.append(name, note, h("span", { class: "track" }));
  host.append(control);
  let now;

  function isOn(value) {
    if (value === null) return null;
    const equals = (other) => value.toLowerCase() === other.toLowerCase();
    return equals(now.on) || (!equals(now.off) && isTrue(value));
  }

  function flip() {
    commanding.send(isOn(commanding.wanted ?? context.value()) ? now.off : now.on, now.label);
  }

  function draw() {
    const state = isOn(commanding.wanted ?? context.value());
    control.ariaChecked = state === true;
    control.classList.toggle("unknown", state === null);
    note.textContent = state === null ? "no value" : context.isStale ? "out of date" : "";
  }

  return {
    update(attributes) {
      now = attributes;
      const unnamed = !now.label && h("span", { class: "unseen" }, now.datapoint ?? "Switch");
      fill(name, objectIcon(now.icon), unnamed || h("span", null, now.label));
      control.disabled = !isTrue(now.enabled);
      commanding.follow();
    },
    describe: () => ({
      label: now.label ?? undefined,
      on: isOn(context.value()),
      stale: context.isStale || undefined,
      enabled: !control.disabled,
    }),
  };
}
