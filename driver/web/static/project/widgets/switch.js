import { fill, h } from "../../lib/dom.js";
import { Commanding } from "../commanding.js";
import { objectIcon } from "../icons.js";
import { isTrue, numberOf } from "../values.js";

const plain = (text) => numberOf(text, text.trim().toLowerCase());
const truthOf = (text) => (/^(on|off|true|false)$/i.test(text) || numberOf(text) !== undefined ? isTrue(text) : null);

export default function toggle(host, context) {
  const control = h("button", { type: "button", class: "switch", role: "switch", onclick: flip });
  const name = h("span", { class: "name" });
  const note = h("small");
  const commanding = new Commanding(host, context, draw);
  control.append(name, note, h("span", { class: "track" }));
  host.append(control);
  let now;

  /** Null for a value that is neither, such as "jammed". */
  function isOn(value) {
    if (value === null) return null;
    for (const read of [plain, truthOf]) {
      const [it, on, off] = [value, now.on, now.off].map(read);
      if (it !== null && (it === on) !== (it === off)) return it === on;
    }
    return null;
  }

  function flip() {
    commanding.send(isOn(commanding.wanted ?? context.value()) ? now.off : now.on, now.label);
  }

  function draw() {
    const state = isOn(commanding.wanted ?? context.value());
    control.ariaChecked = state === true;
    control.classList.toggle("unknown", state === null);
    const odd = state === null ? context.value() || "no value" : "";
    note.textContent = context.isStale && context.value() ? "out of date" : odd;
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
      value: context.value(),
      stale: context.isStale || undefined,
      enabled: !control.disabled,
    }),
  };
}
