import type { Lexicon, Statement } from "../statements.ts";

const QUOTED = String.raw`'[^'\\]*(?:(?:\\.|'')[^'\\]*)*'|"[^"\\]*(?:(?:\\.|"")[^"\\]*)*"|(?:\x60[^\x60]*\x60)+`;
const COMMENT = String.raw`--(?=\s|$)[^\n]*|#[^\n]*|/\*(?!M?!(?!999999)).*?\*/`;
// The server runs what a versioned comment holds, so only its two ends are passed over.
const TOKENS = new RegExp(String.raw`${COMMENT}|/\*M?!\d*|\*/|${QUOTED}|[\w$\x80-\uffff]+|\S`, "gs");
const isComment = (token: string) => /^(--|#|\/\*(?!M?!(?!999999)))/.test(token);
const isCode = (token: string) => !/^(--|#|\/\*|\*\/)/.test(token);

export interface Token {
  /** In lower case, and without backticks. A string keeps its quotes. */
  readonly word: string;
  readonly text: string;
  readonly at: number;
}

export const quoteName = (name: string) => `\`${name.replaceAll("`", "``")}\``;
export const unquoteName = (text: string) => (text[0] === "`" ? text.slice(1, -1).replaceAll("``", "`") : text);

const ESCAPES: Readonly<Record<string, string>> = { 0: "\0", b: "\b", n: "\n", r: "\r", t: "\t", Z: "\x1a" };

/** What a string literal stands for. */
export function unquoteText(literal: string): string {
  const escapes = new RegExp(String.raw`\\([^%_])|${literal[0]}(${literal[0]})`, "gs");
  return literal.slice(1, -1).replace(escapes, (_, escaped, quote) => quote ?? ESCAPES[escaped] ?? escaped);
}

/** The first `most` tokens that the server would run. */
export function codeOf(sql: string, most = Number.POSITIVE_INFINITY): Token[] {
  const tokens: Token[] = [];
  for (const { 0: text, index: at } of sql.matchAll(TOKENS)) {
    if (isCode(text) && tokens.push({ word: unquoteName(text).toLowerCase(), text, at }) >= most) break;
  }
  return tokens;
}

/** Follows the blocks of a trigger or a routine, for scripts that have no DELIMITER because a driver runs them. */
class Blocks {
  #isProgram: boolean | undefined;
  #previous = "";
  #blocks = 0;
  #conditions = 0;

  get open(): boolean {
    return this.#blocks > 0 || this.#conditions > 0;
  }

  read(token: string): void {
    if (this.#isProgram === false) return;
    const [previous, word] = [this.#previous, token.toLowerCase()];
    this.#previous = previous === "." ? "" : word;
    if (this.#isProgram === undefined) {
      if (/^(trigger|procedure|function|event)$/.test(word)) this.#isProgram = true;
      else if (previous === "" ? word !== "create" : /^(table|view|index)$/.test(word)) this.#isProgram = false;
    } else if (previous === "end" && /^(if|loop|while|repeat)$/.test(word)) {
      if (++this.#blocks === 0 && word === "if") this.#conditions--;
    } else if (previous === ".") return;
    else if (word === "begin" || (word === "case" && previous !== "end")) this.#blocks++;
    else if (word === "end") this.#blocks--;
    else if (word === "if" && this.#blocks === 0 && /^(row|then|else|;)$/.test(previous)) this.#conditions++;
  }
}

/** Splits a script as the `mysql` client does, with its DELIMITER lines. */
function split(script: string): Statement[] {
  const tokens = new RegExp(TOKENS);
  const statements: Statement[] = [];
  let delimiter = ";";
  let offset: number | undefined;
  let blocks = new Blocks();
  for (let match = tokens.exec(script); match; match = tokens.exec(script)) {
    const { 0: token, index } = match;
    if (isComment(token)) continue;
    if (offset === undefined && /^delimiter$/i.test(token)) {
      const [line = "", chosen = ";"] = /^[ \t]*(\S+).*/.exec(script.slice(tokens.lastIndex, index + 200)) ?? [];
      delimiter = chosen;
      tokens.lastIndex += line.length;
      continue;
    }
    // As in END$$, a delimiter may be the end of a word.
    const inside = script.startsWith(delimiter, index) ? 0 : /^['"`/]/.test(token) ? -1 : token.indexOf(delimiter);
    if (inside === -1 || (delimiter === ";" && blocks.open)) {
      offset ??= index;
      if (isCode(token)) blocks.read(token);
      continue;
    }
    if (inside > 0) offset ??= index;
    if (offset !== undefined) statements.push({ sql: script.slice(offset, index + inside), offset });
    tokens.lastIndex = index + inside + delimiter.length;
    [offset, blocks] = [undefined, new Blocks()];
  }
  if (offset !== undefined) statements.push({ sql: script.slice(offset), offset });
  return statements;
}

export const mysqlLexicon: Lexicon = { tokens: TOKENS, opensBody: () => false, split };
