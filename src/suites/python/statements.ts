import { EndstateError } from "../../base/errors.ts";
import { lineAt } from "../../base/files/text.ts";

/** A string literal as it is written, with its escapes still in it. */
export interface Literal {
  readonly prefix: string;
  readonly body: string;
}

/** One logical line of Python. */
export interface Statement {
  /** Where it starts in the source. */
  readonly offset: number;
  readonly indent: number;
  /** Without comments, with each string as `""` and each run of blanks as one space. */
  readonly code: string;
  readonly literals: readonly Literal[];
}

/** Says where an offset into the source stands, as `file:line`. */
export type PlaceOf = (offset: number) => string;

export const placesIn =
  (source: string, file: string): PlaceOf =>
  (offset) =>
    `${file}:${lineAt(source, offset)}`;

const TOKEN = /([rbufRBUF]{0,2})("""|'''|"|')|\w+|#[^\n]*|\\\n|[ \t\f]+|[\s\S]/y;

/** Splits Python into statements. It knows strings, comments and brackets, and runs nothing. */
export function statementsOf(source: string, placeOf: PlaceOf): Statement[] {
  const statements: Statement[] = [];
  let open: { offset: number; indent: number; code: string; literals: Literal[] } | undefined;
  let depth = 0;
  let lineStart = 0;
  for (let at = 0; at < source.length; ) {
    TOKEN.lastIndex = at;
    const [token = "", prefix = "", quote] = TOKEN.exec(source) ?? [];
    const start = at;
    at += token.length;
    if (token === "\n" && depth === 0) {
      open = undefined;
      lineStart = at;
    } else if (/^(?:[ \t\f\n#]|\\\n)/.test(token)) {
      if (open) open.code += " ";
    } else {
      if (!open) {
        open = { offset: start, indent: start - lineStart, code: "", literals: [] };
        statements.push(open);
      }
      if (quote) {
        const end = endOfString(source, at, quote);
        if (end === undefined) throw brokenPython(placeOf(start), "this string is never closed");
        open.literals.push({ prefix: prefix.toLowerCase(), body: source.slice(at, end) });
        at = end + quote.length;
      } else if ("([{".includes(token)) depth++;
      else if (")]}".includes(token) && --depth < 0) throw brokenPython(placeOf(start), `"${token}" closes nothing`);
      open.code += quote ? '""' : token;
    }
  }
  if (depth > 0) throw brokenPython(placeOf(open?.offset ?? 0), "a bracket is never closed");
  return statements.map((statement) => ({ ...statement, code: statement.code.replace(/ +/g, " ").trimEnd() }));
}

function endOfString(source: string, from: number, quote: string): number | undefined {
  const stop = new RegExp(`\\\\[\\s\\S]|${quote}${quote.length === 1 ? "|\\n" : ""}`, "g");
  stop.lastIndex = from;
  for (let found = stop.exec(source); found && found[0] !== "\n"; found = stop.exec(source)) {
    if (found[0] === quote) return found.index;
  }
  return undefined;
}

function brokenPython(place: string, problem: string): EndstateError {
  return new EndstateError("bad_file", `${place}: broken Python: ${problem}.`, {
    hint: "Correct the file, or restore it from the repository.",
  });
}

/** Whether a statement is a plain string and nothing else, as a docstring is. */
export function isText({ code, literals }: Statement): boolean {
  return code.replaceAll('""', "").trim() === "" && literals.every(({ prefix }) => !/[bf]/.test(prefix));
}

const ESCAPE = /\n|\\(?:[0-7]{1,3}|x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[\s\S])/g;
const SIMPLE_ESCAPES: Readonly<Record<string, string>> = {
  "\n": "",
  "\\": "\\",
  "'": "'",
  '"': '"',
  a: "\x07",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
};

/** The value of a string statement. `sourceLines` says, for each of its lines, how far below the start it is written. */
export function textOf({ literals, offset }: Statement, placeOf: PlaceOf): { text: string; sourceLines: number[] } {
  const sourceLines = [0];
  let below = 0;
  const pieces = literals.map(({ prefix, body }) =>
    body.replace(ESCAPE, (written) => {
      const value = written === "\n" || prefix === "r" ? written : decodeEscape(written);
      if (value === undefined) throw brokenPython(placeOf(offset), `cannot read the escape ${written} in this string`);
      if (written.endsWith("\n")) below++;
      if (value.endsWith("\n")) sourceLines.push(below);
      return value;
    }),
  );
  return { text: pieces.join(""), sourceLines };
}

function decodeEscape(written: string): string | undefined {
  const letter = written.charAt(1);
  if (/[0-7]/.test(letter)) return String.fromCodePoint(Number.parseInt(written.slice(1), 8));
  // `\N{name}` would need Unicode's table of names. Python keeps any other unknown escape as it is written.
  if (!/[xuUN]/.test(letter)) return SIMPLE_ESCAPES[letter] ?? written;
  const codePoint = Number.parseInt(written.slice(2), 16);
  return codePoint <= 0x10ffff ? String.fromCodePoint(codePoint) : undefined;
}
