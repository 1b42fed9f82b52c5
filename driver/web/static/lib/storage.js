// What a tab keeps across a reload, as JSON.

export const kept = (key) => JSON.parse(sessionStorage.getItem(key));

/** Null removes it. */
export function keep(key, value) {
  try {
    if (value === null) sessionStorage.removeItem(key);
    else sessionStorage.setItem(key, JSON.stringify(value));
  } catch {
    // The storage is full, so this lasts only as long as the page.
  }
}
