// Stands for an object that we do not know.

import { h } from "../../lib/dom.js";

export default function placeholder(host, { node }) {
  const name = node.type.replace(/^\{.*\}/, "");
  host.append(h("div", { class: "placeholder", role: "img", "aria-label": `${name}, which cannot be shown here` }, name));
  return { update() {}, describe: () => ({ placeholder: true }) };
}
