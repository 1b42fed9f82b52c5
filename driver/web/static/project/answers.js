// What the client page tells the Client Page tools: the visible objects of the page on show, and nothing else.

import { pause } from "../lib/lifetimes.js";
import { current } from "./current.js";

const MOST_NAMED = 20;
const MOST_PAGES = 200;
const LOADING = 3000;

const isOutside = ({ left, top, right, bottom }, page) =>
  page.width > 0 && (left >= page.right || top >= page.bottom || right < page.left || bottom < page.top);
const titleOf = ({ attributes }) => attributes.title || attributes.id || "";
const handleOf = ({ node }) => `${node.type.replace(/^\{.*\}/, "").slice(0, 60)}-${node.key}`;

function surface() {
  if (current.surface?.page) return current.surface;
  throw new Error("the user's page shows no project. Ask them to open a project's page, and to ask again from there");
}

function exposed() {
  const page = surface().node.getBoundingClientRect();
  const boxOf = (node) => surface().elementOf(node.key).getBoundingClientRect();
  const isSeen = ({ node, isVisible, attributes }) =>
    isVisible && parseFloat(attributes.opacity) !== 0 && !isOutside(boxOf(node), page);
  // What a container holds comes after it, and goes unseen with it.
  const holders = new Map();
  const seen = new Map();
  for (const item of surface().widgets()) {
    const holder = holders.get(item.node.key);
    for (const child of item.node.children) holders.set(child.key, item.node.key);
    if (!isSeen(item) || (holder !== undefined && !seen.has(holder))) continue;
    seen.set(item.node.key, { ...item, holder: seen.get(holder) });
  }
  return [...seen.values()];
}

/** One that has not been scrolled to has no rows yet. */
function tablesLoaded() {
  const loading = exposed().map(({ widget }) => widget.tableData && widget.settled());
  return Promise.race([Promise.all(loading), pause(LOADING)]);
}

const told = (item) => ({
  handle: handleOf(item),
  id: item.node.attributes.id ?? "",
  inside: item.holder ? handleOf(item.holder) : "",
  shows: item.widget.describe(),
});

function listed(names) {
  return names.slice(0, MOST_NAMED).join(", ") + (names.length > MOST_NAMED ? " and more" : "");
}

/** By its handle or its id. With no handle, the only one there is. */
function find(handle, noun, fits = () => true) {
  const all = exposed().filter(fits);
  if (!all.length) throw new Error(`the page on show has no ${noun}. Ask the user to go to the page that has it`);
  const exact = all.filter((item) => handleOf(item) === handle);
  const found = exact.length ? exact : all.filter(({ node }) => !handle || node.attributes.id === handle);
  if (found.length === 1) return found[0];
  const named = (item) => handleOf(item) + (item.attributes.label ? ` (${item.attributes.label.slice(0, 40)})` : "");
  const problem = found.length ? `there is more than one ${noun}` : `the page on show has no ${noun} with that handle`;
  throw new Error(`${problem}; give one of these as handle: ${listed((found.length ? found : all).map(named))}`);
}

export async function context({ offset, limit }) {
  await tablesLoaded();
  const { project, page, pages, node } = surface();
  const items = exposed();
  return {
    title: project.attributes.title ?? "",
    page: titleOf(page),
    others: pages.filter((other) => other.key !== page.key).slice(0, MOST_PAGES).map(titleOf),
    is_live: !node.matches(".offline, .cut-off"),
    count: items.length,
    objects: items.slice(offset, offset + limit).map(told),
  };
}

export async function object({ handle, offset, limit }) {
  await tablesLoaded();
  const item = find(handle, "object");
  const held = exposed().filter(({ holder }) => holder?.node === item.node);
  return { object: told(item), count: held.length, objects: held.slice(offset, offset + limit).map(told) };
}

export async function table({ handle, ...options }) {
  const item = find(handle, "table", ({ widget }) => widget.tableData);
  return { handle: handleOf(item), ...(await item.widget.tableData(options)) };
}

export function datasource({ name, ...paging }) {
  const tables = exposed().filter(({ widget }) => widget.cacheData);
  const names = [...new Set(tables.map(({ widget }) => widget.datasource()))];
  if (!names.length) throw new Error("the page on show has loaded no datasource, as it has no table");
  const wanted = name?.trim().toLowerCase() ?? (names.length === 1 ? names[0] : null);
  const item = tables.find((each) => each.widget.datasource() === wanted || handleOf(each) === wanted);
  if (!item) throw new Error(`give one of the datasources of the page on show as name: ${listed(names)}`);
  return item.widget.cacheData(paging);
}

export async function chart({ handle }) {
  const item = find(handle, "chart", ({ widget }) => widget.chartData);
  return { handle: handleOf(item), ...(await item.widget.chartData()) };
}
