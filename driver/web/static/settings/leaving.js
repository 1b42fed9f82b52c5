// Asks before unsaved edits are left behind.

import { confirmed } from "../lib/ui.js";

export function guardLeaving(isChanged, signal) {
  let here = location.href;
  let isAllowed = false;
  addEventListener("beforeunload", (event) => isChanged() && event.preventDefault(), { signal });
  // popstate comes before the hashchange that the router follows, so the address can still be put back.
  const onMove = async () => {
    if (/^#\/settings\b/.test(location.hash)) return (here = location.href);
    if (isAllowed || !isChanged()) return;
    const wanted = location.href;
    history.replaceState(null, "", here);
    isAllowed = await confirmed("Leave without saving?", "Your changes to the settings will be lost.", "Leave");
    if (isAllowed) location.replace(wanted);
  };
  addEventListener("popstate", onMove, { signal });
}
