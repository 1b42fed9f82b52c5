// The datasources that this page has loaded. Tables on the same one share it, and it outlasts a change of page.

import { api } from "../../../lib/api.js";

const loaded = new Map();
const loading = new Map();

/**
 * Resolves to { name, version, columns, total, rows }, which is the same object for as long as nothing changes. The
 * driver takes the datasource from the table at `address`; `name` only finds what is here already.
 */
export function newest(name, address) {
  const key = JSON.stringify([address.project, address.revision, name]);
  if (!loading.has(key)) loading.set(key, load(name, address).finally(() => loading.delete(key)));
  return loading.get(key);
}

async function load(name, address) {
  const known = loaded.get(name);
  const query = { ...address, version: known?.version ?? "" };
  const data = (await api.get("/project/rows", query, AbortSignal.timeout(60_000))) ?? known;
  loaded.set(data.name, data);
  return data;
}
