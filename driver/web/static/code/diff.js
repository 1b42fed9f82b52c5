// Differences between texts, which are arrays of lines. A stretch { start, end, lines } replaces those lines.

const DEPTH = 4;

/** The one stretch that turns `a` into `b`. */
export function stretch(a, b) {
  const most = Math.min(a.length, b.length);
  let start = 0;
  let tail = 0;
  while (start < most && a[start] === b[start]) start++;
  while (tail < most - start && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  return { start, end: a.length - tail, lines: b.slice(start, b.length - tail) };
}

export const isEmpty = ({ start, end, lines }) => start === end && !lines.length;
export const isSame = (a, b) => a === b || (a.length === b.length && a.every((line, index) => line === b[index]));
export const patched = (a, { start, end, lines }) => a.slice(0, start).concat(lines, a.slice(end));

/** The stretches in order, each with `at`, its place in `b`. Lines that are once in both texts hold them together. */
export function changes(a, b, from = 0, to = 0, depth = DEPTH) {
  const whole = stretch(a, b);
  if (isEmpty(whole)) return [];
  const [old, { start, lines }] = [a.slice(whole.start, whole.end), whole];
  const anchors = depth ? anchorsOf(old, lines) : [];
  if (!anchors.length) return [{ start: from + start, end: from + whole.end, lines, at: to + start }];
  let [x, y] = [0, 0];
  return [...anchors, [old.length, lines.length]].flatMap(([i, j]) => {
    const between = changes(old.slice(x, i), lines.slice(y, j), from + start + x, to + start + y, depth - 1);
    [x, y] = [i + 1, j + 1];
    return between;
  });
}

function anchorsOf(a, b) {
  const [inA, inB] = [a, b].map((lines) => {
    const places = new Map();
    lines.forEach((line, index) => places.set(line, places.has(line) ? -1 : index));
    return places;
  });
  // The longest run of pairs that rises in both.
  const ends = [];
  for (const [line, i] of inA) {
    const j = inB.get(line) ?? -1;
    if (i < 0 || j < 0) continue;
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (ends[middle].j < j) low = middle + 1;
      else high = middle;
    }
    ends[low] = { i, j, before: ends[low - 1] };
  }
  const run = [];
  for (let pair = ends.at(-1); pair; pair = pair.before) run.push([pair.i, pair.j]);
  return run.reverse();
}

/** Both sides' changes to `base`. Where they are to the same lines, both versions are kept, and `clash` is the line. */
export function merged(base, mine, theirs) {
  const all = [...changes(base, theirs), ...changes(base, mine)].sort((p, q) => p.start - q.start || p.end - q.end);
  const parts = [];
  let [done, clash, previous] = [0];
  for (const change of all) {
    const { start, end, lines } = change;
    if (previous?.start === start && previous.end === end && isSame(previous.lines, lines)) continue;
    if (start < done) clash ??= parts.flat().length + 1;
    parts.push(base.slice(done, start), lines);
    [done, previous] = [Math.max(done, end), change];
  }
  const lines = [...parts, base.slice(done)].flat();
  return { lines: lines.length ? lines : [""], clash };
}
