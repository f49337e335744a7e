// Finds the names of databases in a statement. `shop.id` may as well be a table's column, so the place decides.
import { codeOf, type Token, unquoteName } from "../../db/mysql/lexicon.ts";

const BEFORE_AN_OBJECT =
  /^(from|join|into|update|tables?|exists|references|view|trigger|procedure|function|call|sequence|truncate|to|like)$/;

function qualifiersIn(tokens: readonly Token[]): Token[] {
  const word = (at: number) => tokens[at]?.word ?? "";
  return tokens.filter(
    (_, at) =>
      word(at + 1) === "." &&
      word(at - 1) !== "." &&
      (BEFORE_AN_OBJECT.test(word(at - 1)) ||
        /^(\.|\(|for)$/.test(word(at + 3)) ||
        (word(at - 1) === "(" && /^(nextval|\(|from|join)$/.test(word(at - 2)) && word(at + 3) !== "=")),
  );
}

/** The statement without the qualifier of the database that it was written for. */
export function unqualified(sql: string, database: string | undefined): string {
  if (database === undefined || !(sql.includes(`${database}.`) || sql.includes(`${database}\`.`))) return sql;
  const own = qualifiersIn(codeOf(sql)).filter(({ text }) => unquoteName(text) === database);
  const starts = [0, ...own.map(({ at, text }) => sql.indexOf(".", at + text.length) + 1)];
  return starts.map((start, at) => sql.slice(start, own[at]?.at)).join("");
}

/** A table or an alias also appears without a dot after it, and a database does not. */
export function otherDatabaseIn(body: string): string | undefined {
  const tokens = codeOf(body);
  const bare = tokens.flatMap(({ word }, at) => (tokens[at + 1]?.word === "." ? [] : word));
  const known = new Set([...bare, "new", "old", "information_schema"]);
  const other = qualifiersIn(tokens).find(({ word }) => !known.has(word) && !/^\d/.test(word));
  return other && unquoteName(other.text);
}
