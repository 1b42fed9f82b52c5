import { h, stylesheet } from "./lib/dom.js";
import { signedIn } from "./lib/gate.js";
import { joinTab } from "./lib/tab.js";

await signedIn();

const [{ ClientPage }] = await Promise.all([import("./project/client.js"), stylesheet("/static/project/client.css")]);
// Unlike decodeURIComponent, this takes an address that was cut short within an escape.
const name = new URLSearchParams(`name=${location.pathname.split("/")[2] ?? ""}`).get("name");
const shell = h("div", { class: "shell client" });
document.body.append(shell);
new ClientPage(shell, name);
joinTab({ page: () => import("./project/answers.js") }, name);
