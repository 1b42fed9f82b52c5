// Work that lasts until a signal ends it.

/** Each call of the result ends the signal of the call before, and gives a new one. */
export function scope(parent) {
  let current;
  parent.addEventListener("abort", () => current?.abort());
  return () => {
    current?.abort();
    current = new AbortController();
    if (parent.aborted) current.abort();
    return current.signal;
  };
}

/** Resolves after the time, or as soon as the signal ends. */
export function pause(milliseconds, signal) {
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, signal?.aborted ? 0 : milliseconds);
    signal?.addEventListener("abort", end);
  });
}

/** `options` are those of ResizeObserver's `observe`. */
export function onResize(nodes, signal, listener, options) {
  const observer = new ResizeObserver(() => listener());
  for (const node of nodes) observer.observe(node, options);
  signal.addEventListener("abort", () => observer.disconnect());
}

/**
 * Runs `work` again and again while the node can be seen, never twice at once. It returns the milliseconds to wait.
 * The result asks for the next run now.
 */
export function whileSeen(node, signal, work) {
  let isSeen = false;
  let isRunning = false;
  let isDue = true;
  let timer;

  async function run() {
    if (isRunning || !isDue || !isSeen || document.hidden || signal.aborted) return;
    clearTimeout(timer);
    [isRunning, isDue] = [true, false];
    const wait = await work().finally(() => (isRunning = false));
    if (isDue) run();
    else if (wait < Infinity) timer = setTimeout(hurry, wait);
  }

  function hurry() {
    isDue = true;
    run();
  }

  const observer = new IntersectionObserver((entries) => {
    isSeen = entries.at(-1).isIntersecting;
    run();
  });
  observer.observe(node);
  document.addEventListener("visibilitychange", run, { signal });
  signal.addEventListener("abort", () => observer.disconnect());
  return hurry;
}
