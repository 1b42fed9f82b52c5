import { dock } from "./chat/dock.js";
import { h } from "./lib/dom.js";
import { openAccount, signedIn } from "./lib/gate.js";
import { icon } from "./lib/icons.js";
import { route } from "./lib/router.js";
import { joinTab } from "./lib/tab.js";
import { button } from "./lib/ui.js";
import { watchApprovals } from "./mcp/popup.js";

const VIEWS = {
  assistant: { label: "Assistant", icon: "chat", load: () => import("./chat/view.js") },
  status: { label: "Status", icon: "pulse", load: () => import("./status/view.js") },
  projects: { label: "Projects", icon: "layout", load: () => import("./editor/view.js") },
  code: { label: "Code", icon: "code", load: () => import("./code/view.js") },
  audit: { label: "Audit", icon: "list", load: () => import("./audit/view.js") },
  mcp: { label: "MCP", icon: "plug", load: () => import("./mcp/view.js") },
  settings: { label: "Settings", icon: "settings", load: () => import("./settings/view.js") },
};

await signedIn();

const links = Object.entries(VIEWS).map(([name, view]) => h("a", { href: `#/${name}` }, icon(view.icon), view.label));
const account = h("button", { type: "button", onclick: openAccount }, icon("person"), "Account");
const outlet = h("main", { tabindex: -1 });
const skip = button("Skip to the content", { kind: "skip", onclick: () => outlet.focus() });
const logo = h("img", { src: "/static/logo.svg", alt: "aigen", width: 32, height: 32 });
const { panel, toggle, onView } = dock(links);
const rail = h("nav", { class: "rail", "aria-label": "Main" }, skip, logo, links, toggle, account);
document.body.append(h("div", { class: "shell" }, rail, h("div", { class: "stage" }, outlet, panel)));

route(outlet, Object.fromEntries(Object.entries(VIEWS).map(([name, view]) => [name, view.load])), (name) => {
  document.title = `${VIEWS[name].label} · aigen`;
  for (const link of links) link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  onView(name);
});
watchApprovals();
joinTab({ editor: () => import("./editor/answers.js"), code: () => import("./code/answers.js") });
