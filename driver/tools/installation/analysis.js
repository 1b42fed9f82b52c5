// A function's body that runs a model's script, and gives its result as text. It returns null when there is none.
const { code, text, names, hasEarlier } = input;
const { begin, more } = globalThis;
delete globalThis.begin;
delete globalThis.more;
function* pieces() {
  for (let piece; (piece = more()) !== null; ) yield piece;
}
const textOf = (index) => (begin(index, "text"), [...pieces()].join(""));
// Frames that are named __sandbox are passed over when an error's line is looked for.
const rowsOf = function __sandbox(index, sheet) {
  const columns = begin(index, "rows", sheet);
  const rows = [];
  for (const piece of pieces()) {
    for (const cells of piece) {
      const row = {};
      for (let at = 0; at < columns.length; at++) row[columns[at]] = cells[at];
      rows.push(row);
    }
  }
  return rows;
};
// A script pays only for the forms that it uses.
const lazily = (make, made) => ({
  get: function __sandbox() {
    return (made ??= make());
  },
});
const fileOf = (name, index) =>
  Object.defineProperties(
    { name, sheet: rowsOf.bind(null, index) },
    {
      text: lazily(() => textOf(index)),
      rows: lazily(rowsOf.bind(null, index)),
      sheets: lazily(() => begin(index, "sheets")),
    },
  );
if (names.length) globalThis.files = names.map(fileOf);
if (hasEarlier) globalThis.earlier = textOf(names.length);
try {
  globalThis.input = JSON.parse(text);
} catch {
  globalThis.input = text;
}
const plain = (_, value) => {
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];
  return typeof value === "bigint" || (typeof value === "number" && !isFinite(value)) ? String(value) : value;
};
const shown = (value) => (typeof value === "object" ? JSON.stringify(value, plain) : String(value));
const globalEval = eval;
let result;
try {
  result = globalEval(code);
} catch (error) {
  // Found while parsing, so nothing has run yet.
  if (!(error instanceof SyntaxError && error.message === "return not in a function")) throw error;
  result = globalEval(`(function () {${code}\n})()`);
}
if (result instanceof Promise) {
  result.then((value) => value == null || console.log(shown(value)), console.log);
  return null;
}
return result === undefined || typeof result === "function" ? null : shown(result);
