// The status browser: #/status/<tab>?<what is searched for and chosen>.

import { fill, h, stylesheet } from "../lib/dom.js";
import { scope } from "../lib/lifetimes.js";
import { tabs } from "../lib/ui.js";
import cameras from "./cameras.js";
import datapoints from "./datapoints.js";
import history from "./history.js";
import overview from "./overview.js";
import sessions from "./sessions.js";

await Promise.all(["./status.css", "./list.css", "./cameras.css"].map((file) => stylesheet(import.meta.resolve(file))));

// Each is (body, signal), and may return a function that follows the address's query.
const TABS = {
  overview: ["Overview", overview],
  datapoints: ["Datapoints", datapoints],
  sessions: ["Sessions", sessions],
  cameras: ["Cameras", cameras],
  history: ["History", history],
};

export default function view(root, { signal, ...place }) {
  const nav = tabs("Status", Object.entries(TABS).map(([name, [label]]) => [label, `#/status/${name}`]));
  const outlet = h("div", { class: "outlet" });
  const renew = scope(signal);
  let shown, follow;
  root.classList.add("status");
  fill(root, h("header", null, h("h1", null, "Status"), nav), outlet);

  function navigate({ path, query }) {
    const name = Object.hasOwn(TABS, path[0]) ? path[0] : "overview";
    if (name !== shown) {
      const body = h("div", { class: `tab ${(shown = name)}` });
      for (const link of nav.children) link.ariaCurrent = link.hash === `#/status/${name}` ? "page" : null;
      fill(outlet, body);
      follow = TABS[name][1](body, renew());
    }
    follow?.(query);
  }

  navigate(place);
  return navigate;
}
