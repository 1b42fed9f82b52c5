// Shows the view that the address names: #/<view>/<path…>?<query>.

import { fill, h } from "./dom.js";
import { button, emptyState } from "./ui.js";

/** An address that was cut short may end within an escape. */
function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/**
 * `views` maps a name to a function that imports its module; the first is the default. A module's default export is
 * `(root, { signal, path, query })`, where `signal` is aborted on leaving. It may return `navigate({ path, query })`,
 * to follow changes of address within the view without being built again.
 */
export function route(outlet, views, onView = () => {}) {
  let current;

  async function follow() {
    const [address, search] = location.hash.slice(2).split(/\?(.*)/);
    const [wanted, ...path] = address.split("/").filter(Boolean).map(decoded);
    const name = Object.hasOwn(views, wanted) ? wanted : Object.keys(views)[0];
    const place = { path, query: new URLSearchParams(search) };
    if (current?.name === name && current.navigate) return current.navigate(place);

    current?.leaving.abort();
    const view = (current = { name, leaving: new AbortController() });
    const root = h("div", { class: "view" });
    const { signal } = view.leaving;
    // At once, since the view that was left no longer works.
    fill(outlet, root);
    onView(name);
    try {
      const module = await views[name]();
      if (signal.aborted) return;
      view.navigate = await module.default(root, { signal, ...place });
    } catch (error) {
      if (signal.aborted) return;
      const reload = button("Reload", { onclick: () => location.reload() });
      fill(outlet, emptyState("alert", "This view could not be shown", error.message, reload));
    }
  }

  addEventListener("hashchange", follow);
  follow();
}
