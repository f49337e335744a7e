// What a database holds apart from its rows, as the statements that would make it again.
import { groupBy } from "../../base/maps.ts";
import type { Row } from "../../state/rows.ts";
import { type Connection, SqlError } from "../connection.ts";
import { readTables, readTriggers } from "./catalog.ts";
import { quoteName } from "./lexicon.ts";

export interface Definition {
  readonly kind: "database" | "sequence" | "table" | "function" | "procedure" | "view" | "trigger" | "event";
  readonly name: string;
  /** Without a definer. For the database, its options. */
  readonly sql: string;
  /** The `sql_mode` that it was written in. */
  readonly mode?: string;
  /** A trigger's, which `sql` ends in. */
  readonly body?: string;
}

const ACCOUNT_PART = /(?:`[^`]*`|'[^']*'|"[^"]*"|[\w.%$-]+)/.source;
const DEFINER = new RegExp(
  String.raw`^((?:/\*M?!\d*|\*/|\s|create|alter|or|replace|algorithm\s*=\s*\w+)*)definer\s*=\s*${ACCOUNT_PART}(?:\s*\(\))?(?:@${ACCOUNT_PART})?`,
  "i",
);

export const withoutDefiner = (sql: string) => sql.replace(DEFINER, "$1");

/** For the statement that creates a view, a trigger or a routine, which then runs with this user's rights. */
export const withDefiner = (sql: string, user: string) =>
  sql.replace(/^.*?(?=\b(sql security|view|trigger|(aggregate )?function|procedure)\b)/is, `$& definer = ${user}@'%' `);

// MySQL cannot switch a trigger off, and putting a row back must not fire it.
export const RESETTING = "@endstate_resetting";
const [GUARD, END_OF_GUARD] = [`if ${RESETTING} is null then\n`, "\n; end if"];

/** A trigger that does nothing while a database is reset. */
export const guarded = ({ sql, body = "" }: Definition) =>
  `${sql.slice(0, -body.length)}${GUARD}${body.replace(/;\s*$/, "")}${END_OF_GUARD}`;

/** In an order in which they can be created. */
export async function readDefinitions(connection: Connection): Promise<Definition[]> {
  // The mode decides how the server prints them.
  await connection.query("set @endstate_mode = @@sql_mode, sql_mode = ''");
  return definitionsIn(connection).finally(() => connection.query("set sql_mode = @endstate_mode"));
}

async function definitionsIn(connection: Connection): Promise<Definition[]> {
  const show = async (kind: Definition["kind"], name: string): Promise<Definition> => {
    const [row = {}] = await connection.query(`show create ${kind} ${quoteName(name)}`);
    const [, sql] = Object.entries(row).find(([field]) => field.startsWith("Create ")) ?? [];
    if (typeof sql !== "string") throw new SqlError("statement", "1227", `The user may not read the ${kind} ${name}`);
    return { kind, name, sql: withoutDefiner(sql), ...(typeof row.sql_mode === "string" && { mode: row.sql_mode }) };
  };
  const options = await connection.query(`select default_collation_name as name from information_schema.schemata
    where schema_name = database()`);
  const programs = await connection.query(`select routine_name as name, lower(routine_type) as type
      from information_schema.routines where routine_schema = database()
    union all select event_name, 'event' from information_schema.events where event_schema = database() order by 1`);
  const byType = groupBy([...(await readTables(connection)), ...programs], ({ type }) =>
    /TABLE|VERSIONED/.test(String(type)) ? "table" : String(type).toLowerCase(),
  );

  const found: Definition[] = options.map(({ name }) => ({ kind: "database", name: "", sql: `collate ${name}` }));
  for (const kind of ["sequence", "table", "function", "procedure", "event", "view"] as const) {
    const shown: Definition[] = [];
    for (const { name } of byType.get(kind) ?? []) shown.push(await show(kind, String(name)));
    found.push(...(kind === "view" ? inOrderOfUse(shown) : shown));
  }
  return [...found, ...(await readTriggers(connection)).map(triggerFrom)];
}

function triggerFrom({ name, relation, timing, event, body: stored, mode }: Row): Definition {
  const text = String(stored);
  const body = text.startsWith(GUARD) ? text.slice(GUARD.length, -END_OF_GUARD.length) : text;
  const head = `CREATE TRIGGER ${quoteName(String(name))} ${timing} ${event} ON ${quoteName(String(relation))}`;
  return { kind: "trigger", name: String(name), sql: `${head} FOR EACH ROW ${body}`, mode: String(mode), body };
}

function inOrderOfUse(views: readonly Definition[]): Definition[] {
  const [seen, ordered] = [new Set<Definition>(), [] as Definition[]];
  const add = (view: Definition) => {
    if (seen.has(view)) return;
    seen.add(view);
    const reads = ({ name }: Definition) =>
      [" ", "(", "."].some((before) => view.sql.includes(before + quoteName(name)));
    for (const used of views.filter(reads)) add(used);
    ordered.push(view);
  };
  for (const view of views) add(view);
  return ordered;
}

/** The definitions as rows of `$schema`, which are the same in every copy of a database. */
export async function readObjects(connection: Connection): Promise<Row[]> {
  const [{ name: database } = {}] = await connection.query("select database() as name");
  return (await readDefinitions(connection)).map(({ kind, name, sql }) => ({
    kind,
    name,
    definition: sql.replaceAll(`${quoteName(String(database))}.`, "").replace(/(\n\) .*?) AUTO_INCREMENT=\d+/, "$1"),
  }));
}
