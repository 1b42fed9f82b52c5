// The address, which holds what is searched for and chosen.

/** In `values`, a list repeats its key, and null leaves it out. */
export function address(tab, values, query = new URLSearchParams()) {
  for (const [key, value] of Object.entries(values)) {
    query.delete(key);
    for (const each of [value ?? []].flat()) query.append(key, each);
  }
  return `#/status/${tab}${query.size ? "?" : ""}${query}`;
}

/** The present address with these changes. */
function changed(values) {
  const [, tab, query] = location.hash.match(/^#\/status\/?([^/?]*)[^?]*\??(.*)/) ?? [];
  return address(tab || "overview", values, new URLSearchParams(query));
}

export const go = (values) => (location.hash = changed(values));

/** For what Back should not step through, such as each letter of a search. */
export const note = (values) => history.replaceState(null, "", changed(values));
