// Colours the lines on show. It remembers the state at the start of each line, so typing costs only a screenful.

import { stretch } from "./diff.js";
import { LANGUAGES } from "./languages.js";

const LONGEST_LINE = 2000;
const START = { name: "start" };

export class Highlighter {
  #rules;
  #lines = [];
  #states = [START];

  constructor(language) {
    const sticky = ([pattern, ...rest]) => [new RegExp(pattern, `${pattern.flags}y`), ...rest];
    const states = Object.entries(LANGUAGES[language] ?? {});
    this.#rules = states.length && Object.fromEntries(states.map(([name, rules]) => [name, rules.map(sticky)]));
  }

  /** The line's pieces, as [text, kind]. */
  pieces(lines, index) {
    if (lines !== this.#lines) this.#states.splice(stretch(this.#lines, lines).start + 1);
    this.#lines = lines;
    for (let known; (known = this.#states.length - 1) < index;) this.#states.push(this.#scan(known));
    const pieces = [];
    this.#scan(index, pieces);
    return pieces;
  }

  /** Returns the state after the line. */
  #scan(index, pieces) {
    const line = this.#lines[index];
    let state = this.#states[index];
    let plain = 0;
    const length = this.#rules && line.length <= LONGEST_LINE ? line.length : 0;
    for (let place = 0; place < length;) {
      const rule =
        line[place] !== " " && this.#rules[state.name].find(([each]) => ((each.lastIndex = place), each.test(line)));
      if (!rule) {
        place++;
        continue;
      }
      const [{ lastIndex: end }, kind, next] = rule;
      if (kind) {
        pieces?.push([line.slice(plain, place), ""], [line.slice(place, end), kind]);
        plain = end;
      }
      if (next) state = next === "back" ? state.outer : { name: next, outer: state };
      place = end;
    }
    pieces?.push([line.slice(plain), ""]);
    return state;
  }
}
