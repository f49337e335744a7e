import type { Dialect } from "./connection.ts";

export interface Statement {
  /** Without the comments before it and the semicolon after it. */
  readonly sql: string;
  /** Where it starts in the script. */
  readonly offset: number;
  /** The rows that follow a `copy … from stdin`. */
  readonly data?: string;
}

const TOKENS = {
  postgres:
    /--[^\n]*|\/\*|[eE]'[^'\\]*(?:(?:\\.|'')[^'\\]*)*'|'[^']*'|"[^"]*"|\$(?:[\p{L}_][\p{L}\w]*)?\$|[\p{L}\w][\p{L}\w$]*|\S/gsu,
  sqlite: /--[^\n]*|\/\*.*?(?:\*\/|$)|'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|[\p{L}\w$]+|\S/gsu,
};

/** Splits a script as the database's own shell would. A line of psql's, such as `\connect`, is a statement too. */
export function splitStatements(script: string, dialect: Dialect["name"]): Statement[] {
  const tokens = new RegExp(TOKENS[dialect]);
  const statements: Statement[] = [];
  const skipPast = (text: string) => {
    const at = script.indexOf(text, tokens.lastIndex);
    tokens.lastIndex = at === -1 ? script.length : at + text.length;
  };
  let offset: number | undefined;
  let words: string[] = [];
  let depth = 0;
  let inBody = false;

  for (let match = tokens.exec(script); match; match = tokens.exec(script)) {
    const [token] = match;
    if (token === "/*") tokens.lastIndex = endOfNestedComment(script, tokens.lastIndex);
    if (token.startsWith("--") || token.startsWith("/*")) continue;
    const word = token.length > 12 ? "" : token.toLowerCase();
    // The statements in a trigger's or function's body end in semicolons, and the body in `; end`.
    if (word === "end" && (words.at(-1) === ";" || words.at(-1) === "atomic")) inBody = false;

    if (token === "\\" && offset === undefined) {
      skipPast("\n");
      statements.push({ sql: script.slice(match.index, tokens.lastIndex).trim(), offset: match.index });
    } else if (token === ";" && depth <= 0 && !inBody) {
      if (offset === undefined) continue;
      const sql = script.slice(offset, match.index);
      if (dialect === "postgres" && words[0] === "copy" && words.includes("stdin")) {
        const start = script.indexOf("\n", match.index) + 1;
        skipPast("\n\\.");
        statements.push({ sql, offset, data: script.slice(start, tokens.lastIndex).replace(/\\\.$/, "") });
      } else statements.push({ sql, offset });
      [offset, words, depth] = [undefined, [], 0];
    } else {
      offset ??= match.index;
      if (dialect === "postgres" && /^\$.*\$$/.test(token)) skipPast(token);
      if (token === "(") depth++;
      if (token === ")") depth--;
      if (word === "atomic" && words.at(-1) === "begin") inBody = true;
      if (dialect === "sqlite" && word === "trigger" && /^create( temp\w*)?$/.test(words.slice(0, 3).join(" "))) {
        inBody = true;
      }
      words.push(word);
    }
  }
  if (offset !== undefined) statements.push({ sql: script.slice(offset), offset });
  return statements;
}

function endOfNestedComment(script: string, from: number): number {
  const marks = /\/\*|\*\//g;
  marks.lastIndex = from;
  for (let depth = 1; depth > 0; ) {
    const mark = marks.exec(script);
    if (!mark) return script.length;
    depth += mark[0] === "/*" ? 1 : -1;
  }
  return marks.lastIndex;
}
