// Stands for an object that we do not know.

import { h } from "../../lib/dom.js";

export default function placeholder(host, { node }) {
  const name = node.type.replace(/^\{.*\}/, "");
  const label = `${name}, which cannot be shown here`;
  host.append(h("div", { class: "placeholder", role: "img", "aria-label": label }, name));
  return { update() {}, describe: () => ({ placeholder: true }) };
}
