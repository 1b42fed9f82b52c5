import { fill, h } from "../../lib/dom.js";
import { confirmed } from "../../lib/ui.js";
import { showRefusal } from "../commanding.js";
import { objectIcon } from "../icons.js";
import { isTrue } from "../values.js";

const VARIANTS = ["primary", "danger", "quiet"];

export default function button(host, context) {
  const control = h("button", { type: "button", onclick: press });
  host.append(control);
  let now;

  async function press() {
    if (now.action === "ai-assistant") return context.openAssistant();
    if (host.classList.contains("pending")) return;
    try {
      if (now.action === "page") return context.go(now.page);
      if (now.confirm && !(await confirmed(now.label || "Confirm", now.confirm, "Yes", "primary"))) return;
      host.classList.add("pending");
      await context.command();
      control.animate({ boxShadow: ["0 0 0 4px var(--accent)", "0 0 0 0 transparent"] }, 500);
    } catch (error) {
      showRefusal(host, now.label, error);
    } finally {
      host.classList.remove("pending");
    }
  }

  return {
    update(attributes) {
      const { label, icon, variant, action, page, enabled } = (now = attributes);
      fill(control, objectIcon(icon), label && h("span", null, label));
      control.className = `button ${VARIANTS.includes(variant) ? variant : ""}`;
      control.disabled = !isTrue(enabled);
      const purpose = (action === "ai-assistant" && "Assistant") || page || icon || now.id || "Button";
      control.ariaLabel = label ? null : purpose;
      control.ariaCurrent = action === "page" && page && page === context.page.attributes.id ? "page" : null;
    },
    describe: () => ({ label: now.label ?? undefined, action: now.action, page: now.page, enabled: !control.disabled }),
  };
}
