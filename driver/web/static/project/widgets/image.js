import { base } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";

export default function image(host, context) {
  const picture = h("img", { draggable: "false" });
  let source = null;
  let loading;
  let problem;

  async function load(wanted) {
    // The driver takes the file from the object. `v` only keeps the browser from showing the one before.
    const query = new URLSearchParams({ ...context.address, v: wanted });
    if (wanted) picture.src = `${base}/project/image?${query}`;
    const isLoaded = wanted && (await picture.decode().then(() => true, () => false));
    if (wanted !== source) return;
    problem = isLoaded ? undefined : wanted ? "The picture cannot be shown" : "No picture";
    fill(host, isLoaded ? picture : h("div", { class: "placeholder" }, problem));
  }

  return {
    update({ src, label, fit }) {
      picture.alt = label ?? "";
      picture.style.objectFit = fit === "cover" ? fit : "contain";
      if (src !== source) loading = load((source = src));
    },
    describe: () => ({ label: picture.alt || undefined, problem }),
    settled: () => loading,
  };
}
