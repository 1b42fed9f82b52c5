// What each language looks like. A state is a list of [pattern, kind, next state?], tried in order at each place.

const words = (list, flags = "") => new RegExp(`(?:${list.split(" ").join("|")})(?![\\w$.-])`, flags);
const STRING = [/"(?:[^"\\]|\\.)*"?/, "string"];
const QUOTED = [/'(?:[^'\\]|\\.)*'?/, "string"];
const NUMBER = [/\d[\w.]*/, "number"];
const WORD = [/[\w$]+/, ""];
const until = (end, kind) => [
  [new RegExp(`.*?${end}`), kind, "back"],
  [/.+/, kind],
];

const SCRIPT_WORDS =
  "async await break case catch class const continue default delete do else export extends false finally for " +
  "function if import in instanceof let new null of return static super switch this throw true try typeof " +
  "undefined var void while yield";
const JAVA_WORDS =
  "abstract assert boolean break byte case catch char class continue default do double else enum extends false " +
  "final finally float for if implements import instanceof int interface long native new null package private " +
  "protected public record return short static super switch synchronized this throw throws transient true try var " +
  "void volatile while";
const RULE_WORDS =
  "and clear hsycostart init io log not or programtimer repeat reset round set time uiset wait function";

const curly = (keywords) => [
  [/\/\/.*/, "comment"],
  [/\/\*/, "comment", "comment"],
  STRING,
  QUOTED,
  NUMBER,
  [new RegExp(`(?:${keywords.replaceAll(" ", "|")})(?![\\w$])`), "keyword"],
  [/[\w$]+(?=\()/, "name"],
  WORD,
];
const SCRIPT = [
  [/`/, "string", "template"],
  [/(?<=[(=,] ?)\/(?![*/])(?:[^/\\]|\\.)+\/[a-z]*/, "string"],
  ...curly(SCRIPT_WORDS),
];
const INNER = {
  comment: until("\\*/", "comment"),
  template: [
    [/`/, "string", "back"],
    [/(?:[^`\\]|\\.?)+/, "string"],
  ],
};

export const LANGUAGES = {
  EVENTS: {
    start: [
      [/#.*/, "comment"],
      STRING,
      [/\{/, "", "script"],
      [/\$\w+(?::\w+)?\$(?!\w)|\$[\w.]+!?/, "variable"],
      [words(RULE_WORDS, "i"), "keyword"],
      [/\d+(?:\.\d+)?(?![\w.])/, "number"],
      [/[\w-]+\.[\w.-]+/, "name"],
      WORD,
    ],
    script: [[/\{/, "", "script"], [/\}/, "", "back"], ...SCRIPT],
    ...INNER,
  },
  JavaScript: { start: SCRIPT, ...INNER },
  Java: {
    start: [[/"""/, "string", "block"], [/@\w+|[A-Z][\w$]*/, "variable"], ...curly(JAVA_WORDS)],
    block: until('"""', "string"),
    ...INNER,
  },
  JSON: {
    start: [
      [/"(?:[^"\\]|\\.)*"(?=\s*:)/, "name"],
      STRING,
      [/-?\d[\w.+-]*/, "number"],
      [words("true false null"), "keyword"],
    ],
  },
  XML: {
    start: [
      [/<!--/, "comment", "comment"],
      [/<!\[CDATA\[/, "string", "data"],
      [/<[/?!]?[\w:.-]+/, "keyword", "tag"],
      [/&#?\w+;/, "number"],
      WORD,
    ],
    tag: [
      [/[/?]?>/, "keyword", "back"],
      [/"/, "string", "double"],
      [/'/, "string", "single"],
      [/[\w:.-]+/, "name"],
    ],
    double: until('"', "string"),
    single: until("'", "string"),
    comment: until("-->", "comment"),
    data: until("]]>", "string"),
  },
  CSS: {
    start: [
      [/\/\*/, "comment", "comment"],
      STRING,
      QUOTED,
      [/@[\w-]+|!important/, "keyword"],
      [/--[\w-]+/, "variable"],
      [/#[\da-f]{3,8}\b|-?\.?\d[\w.%]*/i, "number"],
      [/[.#][\w-]+/, "keyword"],
      [/[\w-]+(?=:(?:\s|[^{]*;))/, "name"],
      [/[\w-]+/, ""],
    ],
    ...INNER,
  },
};
