import { fill, h } from "../../lib/dom.js";
import { Commanding } from "../commanding.js";
import { objectIcon } from "../icons.js";
import { MISSING, isTrue, numberOf, withUnit } from "../values.js";

// Keys that are held down make one command.
const PAUSE = 200;

export default function slider(host, context) {
  const handlers = { oninput: hold, onchange: release, onpointerup: release, onpointercancel: drop };
  const input = h("input", { type: "range", ...handlers });
  const name = h("span", { class: "name" });
  const reading = h("span", { class: "reading", "aria-hidden": true });
  const commanding = new Commanding(host, context, draw);
  const box = h("label", { class: "slider" }, name, reading, input);
  host.append(box);
  let now, timer;
  let held = null; // under the person's finger, where no report may move it

  function hold() {
    clearTimeout(timer);
    held = input.value;
    draw();
  }

  function drop() {
    held = null;
    draw();
  }

  function release() {
    clearTimeout(timer);
    timer = setTimeout(() => {
      if (held !== null) commanding.send(held, now.label);
      drop();
    }, PAUSE);
  }

  /** A number, or null, or a word such as a dimmer's "off", which is no number on every scale. */
  function reported() {
    const value = context.value();
    const bare = now.suffix && value?.endsWith(now.suffix) ? value.slice(0, -now.suffix.length) : value;
    return numberOf(bare, value?.trim() || null);
  }

  function draw() {
    const value = held ?? commanding.wanted ?? reported();
    const isNumber = value !== null && Number.isFinite(Number(value));
    if (held === null) input.value = isNumber ? value : /^on$/i.test(value) ? input.max : input.min;
    const words = isNumber ? withUnit(String(value), now.unit ?? now.suffix) : value;
    reading.textContent = words ?? MISSING;
    input.ariaValueText = (words ?? "no value") + (context.isStale ? ", out of date" : "");
    box.classList.toggle("unknown", !isNumber && !/^(on|off)$/i.test(value));
  }

  return {
    update(attributes) {
      now = attributes;
      fill(name, objectIcon(now.icon), h("span", null, now.label));
      input.ariaLabel = now.label || now.datapoint || "Slider";
      Object.assign(input, { min: numberOf(now.min, 0), max: numberOf(now.max, 100), step: numberOf(now.step, 1) });
      input.disabled = !isTrue(now.enabled);
      commanding.follow();
    },
    describe: () => ({
      label: now.label ?? undefined,
      value: reported(),
      unit: now.unit ?? now.suffix,
      min: Number(input.min),
      max: Number(input.max),
      stale: context.isStale || undefined,
      enabled: !input.disabled,
    }),
  };
}
