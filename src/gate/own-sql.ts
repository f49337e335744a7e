// What can be told from the text of a tool's own SQL.
import { escaped } from "../base/words.ts";
import type { SqlTable } from "../db/catalog.ts";
import type { BoundStatement } from "../db/connection.ts";
import { NAME, plainName } from "../db/postgres/inserts.ts";
import { NAMES_SET } from "../db/postgres/set-config.ts";

const TARGET = new RegExp(String.raw`\b(?:insert|merge)\s+into\s+(${NAME})`, "gi");
const ROUTINE = new RegExp(
  String.raw`^(call|do)\b|^select\s+(\*\s+from\s+)?(?!count|sum|coalesce|exists|max|min|pg_)${NAME}\s*\(`,
  "i",
);
const LOCK = /\bfor\s+(no\s+key\s+)?(update|share)\b|\bpg_(try_)?advisory|^lock\b/i;
const SETTING = /^set\s+local\s+(?:(role|time\s+zone)\b|([\w."]+)\s*(?:=|to\b))/i;

type Tables = ReadonlyMap<string, SqlTable>;

const namesIn = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, name = ""]) => plainName(name));

export const takesLocks = (statements: readonly string[]) => statements.some((text) => LOCK.test(text));

/** A stored function may have taken a role, as helpers for row security do. */
export function settingsSetBy(statements: readonly BoundStatement[]): string[] {
  return statements.flatMap(([text]) => {
    const [, special, name = special] = SETTING.exec(text) ?? [];
    if (name) return name.toLowerCase().replace(/[\s"]/g, "");
    return text.includes(NAMES_SET) ? ["role", NAMES_SET] : ROUTINE.test(text) ? "role" : [];
  });
}

/** The tables that they insert into. Nothing if that could be any, through a function or a view. */
export function insertedBy(statements: readonly string[], tables: Tables): string[] | undefined {
  const targets = statements.flatMap((text) => namesIn(text, TARGET));
  const known =
    !statements.some((text) => ROUTINE.test(text)) && targets.every((name) => tables.get(name)?.view === false);
  return known ? targets : undefined;
}

/** A trigger's message may quote any column of any row. Its own words are kept. */
export function hideRaisedValues(error: Error, templates: readonly string[] = []): void {
  if (!("routine" in error && error.routine === "exec_stmt_raise")) return;
  const fits = (template: string) => new RegExp(`^${escaped(template).replace(/%+/g, ".*")}$`, "s").test(error.message);
  const [template] = templates.filter(fits).sort((a, b) => b.length - a.length);
  if (template !== undefined) error.message = template.replace(/%%?/g, (mark) => (mark === "%" ? "…" : "%"));
}
