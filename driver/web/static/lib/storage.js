// What the browser keeps, as JSON. Its storage may be full, forbidden or, in a wall panel's web view, absent.

function storage(name) {
  return {
    read(key) {
      try {
        return JSON.parse(window[name].getItem(key));
      } catch {
        return null;
      }
    },

    /** Null removes it. */
    write(key, value) {
      try {
        if (value === null) window[name].removeItem(key);
        else window[name].setItem(key, JSON.stringify(value));
      } catch {
        // It lasts only as long as the page.
      }
    },
  };
}

export const inTab = storage("sessionStorage");
export const onDevice = storage("localStorage");
