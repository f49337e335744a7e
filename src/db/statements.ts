/** How one database's SQL is split up. `words` are a statement's tokens so far, in lower case. */
export interface Lexicon {
  readonly tokens: RegExp;
  /** Whether a token opens a quotation that the same token closes. */
  opensQuote?(token: string): boolean;
  /** Whether the last word opens a body, whose statements end in semicolons. */
  opensBody(words: readonly string[]): boolean;
  /** Whether lines of data follow the statement. */
  takesData?(words: readonly string[]): boolean;
  /** For a shell that splits scripts in a way of its own. */
  split?(script: string): Statement[];
}

export interface Statement {
  /** Without the comments before it and the semicolon after it. */
  readonly sql: string;
  /** Where it starts in the script. */
  readonly offset: number;
  /** The rows that follow a `copy … from stdin`. */
  readonly data?: string;
}

/** A piece of SQL without its comments. */
export function tokensOf(sql: string, { tokens }: Lexicon): string[] {
  return (sql.match(tokens) ?? []).filter((token) => !/^(--|\/\*)/.test(token));
}

/** Splits a script as the database's own shell would. A line of psql's, such as `\connect`, is a statement too. */
export function splitStatements(script: string, lexicon: Lexicon): Statement[] {
  if (lexicon.split) return lexicon.split(script);
  const tokens = new RegExp(lexicon.tokens);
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
      if (lexicon.takesData?.(words)) {
        const start = script.indexOf("\n", match.index) + 1;
        skipPast("\n\\.");
        statements.push({ sql, offset, data: script.slice(start, tokens.lastIndex).replace(/\\\.$/, "") });
      } else statements.push({ sql, offset });
      [offset, words, depth] = [undefined, [], 0];
    } else {
      offset ??= match.index;
      if (lexicon.opensQuote?.(token)) skipPast(token);
      if (token === "(") depth++;
      if (token === ")") depth--;
      words.push(word);
      inBody ||= lexicon.opensBody(words);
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
