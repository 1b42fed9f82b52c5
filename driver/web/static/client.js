import { h } from "./lib/dom.js";
import { signedIn } from "./lib/gate.js";
import { route } from "./lib/router.js";

await signedIn();

const outlet = h("main");
document.body.append(h("div", { class: "shell" }, outlet));
route(outlet, { assistant: () => import("./chat/view.js") });
