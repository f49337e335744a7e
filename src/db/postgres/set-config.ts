// Only the database knows a computed setting's name, so it is the one to check that name, and to note it.
import { postgresLexicon } from "./catalog.ts";

/** Lists the names that a call has set. */
export const NAMES_SET = "endstate.set";

export const RESET_NAMES = `select set_config(name, null, true) from regexp_split_to_table(
  concat(current_setting('${NAMES_SET}', true), ' ${NAMES_SET}'), ' ') as name where name <> ''`;

/** What goes after the opening bracket, for each comma, and before the closing one. No setting has a refused name. */
const AROUND_ARGUMENTS = [
  `(regexp_replace(regexp_replace(set_config('${NAMES_SET}', concat(current_setting('${NAMES_SET}', true), ' ', (`,
  ")::text), true), '^.* ', ''), '^(?=endstate[.]|session_replication_role)', 'A sqlTool could hide its writes by setting ', 'i'),",
  ", (",
  ") or true)",
];

/** Makes each `set_config` local to the transaction, and fail on a name that would switch the capture off. */
export function withCheckedSettings(sql: string): string {
  if (!/set_config/i.test(sql)) return sql;
  const tokens = new RegExp(postgresLexicon.tokens);
  /** For each open bracket of a `set_config`, how many arguments have begun. */
  const open: (number | undefined)[] = [];
  const block = /^do\b/i.test(sql) ? /\$\w*\$/.exec(sql)?.[0] : undefined;
  let [checked, copied, previous] = ["", 0, ""];
  for (let match = tokens.exec(sql); match; match = tokens.exec(sql)) {
    const [token] = match;
    const closer = token === "/*" ? "*/" : postgresLexicon.opensQuote?.(token) && token !== block ? token : "";
    if (closer) tokens.lastIndex = (sql + closer).indexOf(closer, tokens.lastIndex) + closer.length;
    if (token === "(" || token === "[") open.push(/^"?set_config"?$/i.test(previous) ? 0 : undefined);
    const place = /^[(,)]$/.test(token) ? open.at(-1) : undefined;
    if (place !== undefined) {
      checked += sql.slice(copied, match.index) + (AROUND_ARGUMENTS[place] ?? token);
      copied = tokens.lastIndex;
      open[open.length - 1] = place + 1;
    }
    if (token === ")" || token === "]") open.pop();
    previous = token;
  }
  return checked + sql.slice(copied);
}
