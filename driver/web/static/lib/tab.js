// Answers the questions that tools put to this page, and tells the driver when it is the page in use.

import { api } from "./api.js";
import { watch } from "./live.js";

const USE_GAP = 2000;

export const tabId = crypto.getRandomValues(new Uint32Array(4)).join("-");

/**
 * `groups` maps a name to a function that imports a module. The question "code.open" calls that module's export
 * `open(given)`. What it returns is the answer, and the message of what it throws goes to the model.
 */
export function joinTab(groups, project = "") {
  let told = -Infinity;
  function use() {
    told = performance.now();
    api.post(`/tabs/${tabId}/use`).catch(() => {});
  }

  async function answer({ id, method, given }) {
    const [group, name] = method.split(".");
    let reply;
    try {
      reply = { result: await (await groups[group]())[name](given) };
    } catch (error) {
      reply = { error: error.message.slice(0, 2000) };
    }
    await api.post(`/tabs/${tabId}/answers/${id}`, reply).catch(() => {});
  }

  const onData = (asked) => (asked ? answer(asked) : document.hasFocus() && use());
  watch("questions", { id: tabId, project }, { onData });
  addEventListener("focus", use);
  for (const type of ["pointerdown", "keydown"]) {
    addEventListener(type, () => performance.now() - told > USE_GAP && use(), { capture: true });
  }
}
