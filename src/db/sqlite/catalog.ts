import { z } from "zod";
import type { Json } from "../../base/json.ts";
import { type Column, type Kind, labelsIn, madeBy, type SqlTable } from "../catalog.ts";
import { type Connection, SqlError } from "../connection.ts";
import { quote } from "../queries.ts";
import { type Lexicon, tokensOf } from "../statements.ts";

export const sqliteLexicon: Lexicon = {
  tokens: /--[^\n]*|\/\*.*?(?:\*\/|$)|(?:'[^']*')+|"[^"]*"|`[^`]*`|\[[^\]]*\]|[\p{L}\w$]+|\S/gsu,
  opensBody: (words) => words.length <= 3 && /^create( temp\w*)? trigger$/.test(words.join(" ")),
};

const Listed = z.object({ name: z.string(), type: z.string(), wr: z.number(), sql: z.string().nullable() });
const Field = z.object({
  name: z.string(),
  type: z.string(),
  notnull: z.number(),
  dflt_value: z.string().nullable(),
  pk: z.number(),
  hidden: z.number(),
});
const ForeignKey = z.object({ table: z.string(), from: z.string(), to: z.string().nullable(), seq: z.number() });
const Indexed = z.object({ index: z.string(), name: z.string().nullable() });

const KINDS: readonly [RegExp, Kind][] = [
  [/BOOL/, "boolean"],
  [/JSON/, "json"],
  [/DATETIME|TIMESTAMP/, "instant"],
  [/INT/, "integer"],
  [/CHAR|CLOB|TEXT|UUID/, "text"],
  [/BLOB/, "bytes"],
  // SQLite keeps a DECIMAL as a float, so it is a number here too.
  [/REAL|FLOA|DOUB|DEC|NUM/, "float"],
];

const sameName = (a: string, b: string) => a.toLowerCase() === b.toLowerCase();

export function readObjects(connection: Connection, database = "main") {
  return connection.query(
    `select type as kind, name, sql as definition from ${database}.sqlite_schema
     where name not glob 'sqlite_*' and name not in (select name from pragma_table_list where type = 'shadow')
     order by type, name`,
  );
}

/** `database` names an attached database. Full-text indexes over other tables hold nothing of their own, and are left out. */
export async function readSqliteSchema(connection: Connection, database = "main"): Promise<SqlTable[]> {
  const select = async <Shape extends z.ZodType>(shape: Shape, sql: string, ...parameters: Json[]) =>
    z.array(shape).parse(await connection.query(sql, [database, ...parameters]));
  const listed = await select(
    Listed,
    `select l.name, l.type, l.wr, s.sql from pragma_table_list l join ${database}.sqlite_schema s on s.name = l.name
     where l.schema = ?1 and l.type <> 'shadow' and s.type in ('table', 'view')
       and l.name not glob 'sqlite_*' and l.name not glob '_endstate*' order by l.name`,
  );
  const triggers = await connection.query(`select tbl_name, sql from ${database}.sqlite_schema where type = 'trigger'`);

  const found: (z.output<typeof Listed> & { fields: z.output<typeof Field>[]; primary: string[] })[] = [];
  for (const table of listed) {
    if (table.type === "virtual" && /\bcontent\s*=|\bfts\d(vocab|aux)\b/i.test(table.sql ?? "")) continue;
    const fields = await select(Field, "select * from pragma_table_xinfo(?2, ?1) where hidden <> 1", table.name).catch(
      (error: unknown) => {
        // A view over a table that is gone, or a virtual table whose module is not loaded.
        if (error instanceof SqlError && table.type !== "table") return [];
        throw error;
      },
    );
    const primary = fields.filter(({ pk }) => pk > 0).sort((a, b) => a.pk - b.pk);
    if (fields.length > 0) found.push({ ...table, fields, primary: primary.map(({ name }) => name) });
  }

  const tables: SqlTable[] = [];
  for (const { name, type, wr, sql, fields, primary } of found) {
    const foreignKeys = await select(ForeignKey, "select * from pragma_foreign_key_list(?2, ?1)", name);
    const indexed = await select(
      Indexed,
      `select l.name as "index", i.name from pragma_index_list(?2, ?1) l, pragma_index_info(l.name, ?1) i
       where l."unique" and not l.partial order by l.seq desc, i.seqno`,
      name,
    );
    const required = fields.filter(({ notnull }) => notnull).map((field) => field.name);
    const unique = [...new Set(indexed.map(({ index }) => index))].map((index) =>
      indexed.filter((part) => part.index === index).map((part) => part.name ?? ""),
    );
    const uniqueKey = unique.find((names) => names.every((field) => required.includes(field)));
    const { definitions, checks } = partsOf(sql ?? "");
    const ownTriggers = triggers.filter((trigger) => sameName(String(trigger.tbl_name), name));

    const columns = fields.map((field): Column => {
      const foreign = foreignKeys.find(({ from }) => sameName(from, field.name));
      const parent = foreign && found.find((table) => sameName(table.name, foreign.table));
      const target = parent?.fields.find((other) =>
        sameName(other.name, foreign?.to ?? parent.primary[foreign?.seq ?? 0] ?? ""),
      );
      const isRowid = !wr && primary.length === 1 && field.pk === 1 && sameName(field.type, "integer");
      const fallback = field.dflt_value ?? undefined;
      const kind = checksJson(sql ?? "", field.name) ? "json" : kindOf(field.type);
      const caseless = definitions.some(
        ([first = "", ...rest]) =>
          sameName(first.replace(/^["`[]|["`\]]$/g, ""), field.name) && /\bcollate "?nocase/i.test(rest.join(" ")),
      );
      const labels = checks.map((check) => labelsIn(check, field.name)).find(Boolean);
      const isFloat = /REAL|FLOA|DOUB/i.test(field.type);
      return {
        name: field.name,
        type: field.type,
        kind: labels && kind === "other" ? "text" : kind,
        unchecked: true,
        labels: kind === "text" || kind === "other" ? labels : undefined,
        comparison: caseless ? "caseless" : isFloat ? "float8" : undefined,
        nullable: !field.notnull && !field.pk,
        default: fallback,
        made: field.hidden ? "computed" : isRowid ? "serial" : madeBy(fallback),
        setByTrigger: ownTriggers.some((trigger) => assigns(String(trigger.sql), field.name)),
        references: parent && target && `${parent.name}.${target.name}`,
      };
    });
    const key = primary.length > 0 ? primary : (uniqueKey ?? []);
    const order = type === "view" ? "" : wr ? primary.map(quote).join(", ") : "_rowid_";
    tables.push({ name, sql: quote(name), only: quote(name), columns, key, unique, order, view: type === "view" });
  }
  return tables;
}

/** The tokens of a `create table`: each column's outside any brackets, and each CHECK's. */
function partsOf(sql: string): { definitions: string[][]; checks: string[][] } {
  const [definitions, checks]: [string[][], string[][]] = [[], []];
  let check: string[] | undefined;
  let depth = 0;
  for (const token of tokensOf(sql, sqliteLexicon)) {
    if (token === ")") depth--;
    if (depth > 1) check?.push(token);
    else if (token === (depth === 0 ? "(" : ",")) definitions.push([]);
    else if (token !== "(") {
      definitions.at(-1)?.push(token);
      check = sameName(token, "check") ? [] : undefined;
      if (check) checks.push(check);
    }
    if (token === "(") depth++;
  }
  return { definitions, checks };
}

function kindOf(type: string): Kind {
  return KINDS.find(([pattern]) => pattern.test(type.toUpperCase()))?.[1] ?? "other";
}

/** Django, for one, declares JSON as text with a check. */
function checksJson(table: string, column: string): boolean {
  const checked = table.matchAll(/\bcheck\s*[(\s]+json_valid\(\s*["`[]?([^"`\]),]+)["`\]]?\s*\)/gi);
  return [...checked].some(([, name = ""]) => sameName(name.trim(), column));
}

function assigns(trigger: string, column: string): boolean {
  const assigned = trigger.matchAll(/(?:\bset|,)\s*["`[]?([^\s"`\]=,]+)["`\]]?\s*=/gi);
  return [...assigned].some(([, name = ""]) => sameName(name, column));
}
