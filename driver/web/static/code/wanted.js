// The file to show and the line to bring into sight, which a tool may name before the view is there.

export const addressOf = (name) => (name ? `#/code/${encodeURIComponent(name)}` : "#/code");

/** Tells of "change". */
export const wanted = Object.assign(new EventTarget(), {
  name: "",
  line: 0,
  set(name, line = 0) {
    Object.assign(this, { name, line }).dispatchEvent(new Event("change"));
  },
});
