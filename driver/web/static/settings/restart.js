// The banner that says what waits for a restart, and the restart.

import { api } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { action, button, confirmed, notice, spinner } from "../lib/ui.js";

const PATIENCE = 60_000;
const ENDS =
  "Answers that are being written stop. I/O server sessions that are not saved on disk end, " +
  "the rules' timers are cancelled, and uploaded and generated files are discarded. " +
  "Cameras and connections pause for some seconds. Saved conversations stay, and this page comes back by itself.";

async function restart(page) {
  const unsaved = page.draft.isChanged ? " Your unsaved edits stay in this page, and are not applied." : "";
  if (!(await confirmed("Restart the driver?", ENDS + unsaved, "Restart", "primary"))) return;
  const restarting = (page.restarting = await api.post("/settings/restart"));
  page.redraw("settings-title");
  setTimeout(() => {
    restarting.isLate = true;
    if (page.restarting === restarting) page.changed();
  }, PATIENCE);
}

function progress({ moves, url, isLate }) {
  if (moves && !url) return notice("warning", "The driver is restarting with the Manager turned off.");
  if (moves)
    return notice(
      "accent",
      "The driver is restarting at another address: ",
      h("a", { href: `${url}/#/settings` }, url),
    );
  if (isLate)
    return notice("bad", "The driver has not come back after a minute. Its log says why, and so does aigen check.");
  return notice("accent", h("div", { class: "row" }, "Restarting…", spinner("Waiting for the driver")));
}

export function restartBanner(page) {
  if (page.restarting) return progress(page.restarting);
  const { waiting } = page.draft.state;
  if (!waiting.length) return null;
  const words = h(
    "p",
    null,
    h("strong", null, "Restart to apply. "),
    `Saved changes are waiting for ${new Intl.ListFormat("en-GB").format(waiting)}.`,
  );
  return notice(
    "warning",
    h(
      "div",
      { class: "lead" },
      words,
      button("Restart", { id: "restart", icon: "retry", onclick: action(() => restart(page)) }),
    ),
  );
}
