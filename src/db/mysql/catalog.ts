import { groupBy } from "../../base/maps.ts";
import { escaped } from "../../base/words.ts";
import type { Row } from "../../state/rows.ts";
import { type Column, type Kind, labelsIn, madeBy, type SqlTable } from "../catalog.ts";
import type { Connection } from "../connection.ts";
import { literal } from "../queries.ts";
import { codeOf, quoteName, unquoteText } from "./lexicon.ts";
import { spellerOf } from "./spelling.ts";

export interface ForeignKey {
  readonly child: string;
  readonly columns: readonly string[];
  readonly parent: string;
  readonly referenced: readonly string[];
  /** The server changes the child's rows itself, and fires no trigger for them. */
  readonly actsOnDelete: boolean;
  readonly actsOnUpdate: boolean;
}

/** The database's tables, views and sequences. */
export function readTables(connection: Connection): Promise<Row[]> {
  return connection.query(`select table_name as name, table_type as type, engine as engine, auto_increment as next,
      create_options as options, data_length as bytes
    from information_schema.tables where table_schema = database() order by binary table_name`);
}

/** In the order in which they fire, without ours. */
export function readTriggers(connection: Connection): Promise<Row[]> {
  return connection.query(`select trigger_name as name, event_object_table as relation, action_timing as timing,
      event_manipulation as event, action_statement as body, sql_mode as mode
    from information_schema.triggers where trigger_schema = database() and left(trigger_name, 9) <> '_endstate'
    order by binary event_object_table, action_timing, event_manipulation, action_order`);
}

const COLUMNS = `select table_name as relation, column_name as name, column_type as type, data_type as base,
    is_nullable as nullable, column_default as fallback, extra as extra, numeric_scale as scale,
    version() like '%MariaDB%' as quotes_defaults
  from information_schema.columns where table_schema = database() order by ordinal_position`;

const UNIQUE = `select table_name as relation, index_name as name, column_name as field, nullable as nullable
  from information_schema.statistics where table_schema = database() and non_unique = 0
  order by index_name = 'PRIMARY' desc, index_name, seq_in_index`;

// MariaDB names a check after its column, so only there does the name need its table.
const CHECKS = `select check_clause as clause /*M!100200 , table_name as relation */
    /*!80016 , (select table_name from information_schema.table_constraints t where t.constraint_schema = database()
      and t.constraint_type = 'CHECK' and t.enforced = 'YES' and t.constraint_name = c.constraint_name) as relation */
  from information_schema.check_constraints c where constraint_schema = database()`;

export async function readForeignKeys(connection: Connection): Promise<ForeignKey[]> {
  const fields = await connection.query(`select table_name as child, constraint_name as name, column_name as field,
      referenced_table_name as parent, referenced_column_name as referenced
    from information_schema.key_column_usage where table_schema = database() and referenced_table_schema = database()
    order by ordinal_position`);
  const rules = await connection.query(`select table_name as child, constraint_name as name, delete_rule as deleted,
    update_rule as updated from information_schema.referential_constraints where constraint_schema = database()`);
  const byKey = groupBy(fields, ({ child, name }) => `${child}\0${name}`);
  return rules.flatMap(({ child, name, deleted, updated }) => {
    const own = byKey.get(`${child}\0${name}`);
    if (!own) return [];
    return {
      child: String(child),
      columns: own.map(({ field }) => String(field)),
      parent: String(own[0]?.parent),
      referenced: own.map(({ referenced }) => String(referenced)),
      actsOnDelete: /CASCADE|SET/.test(String(deleted)),
      actsOnUpdate: /CASCADE|SET/.test(String(updated)),
    };
  });
}

export async function readMysqlSchema(connection: Connection): Promise<SqlTable[]> {
  const byTable = (rows: readonly Row[]) => groupBy(rows, ({ relation }) => relation);
  const tables = (await readTables(connection)).filter(({ type }) => type !== "SEQUENCE");
  const columns = byTable(await connection.query(COLUMNS));
  const indexes = byTable(await connection.query(UNIQUE));
  const checks = byTable(await connection.query(CHECKS));
  const triggers = byTable(await readTriggers(connection));
  const foreignKeys = groupBy(await readForeignKeys(connection), ({ child }) => child);

  return tables.map(({ name: relation, type }) => {
    const name = String(relation);
    const unique = [...groupBy(indexes.get(name) ?? [], (part) => part.name).values()].filter((parts) =>
      parts.every(({ field }) => field !== null),
    );
    const fieldsOf = (parts: readonly Row[] = []) => parts.map(({ field }) => String(field));
    const key = fieldsOf(unique.find((parts) => parts.every(({ nullable }) => nullable !== "YES")));
    const facts = {
      key,
      // MySQL escapes the quotes in a check once more.
      checks: (checks.get(name) ?? []).map(({ clause }) =>
        String(clause).replace(/_\w+\\'(.*?)\\'(?=[,)])/g, (_, text) => `'${text}'`),
      ),
      triggers: (triggers.get(name) ?? []).map(({ body }) => body).join("\n"),
      foreignKeys: (foreignKeys.get(name) ?? []).toSorted((a, b) => a.columns.length - b.columns.length),
    };
    const view = type === "VIEW";
    return {
      name,
      sql: quoteName(name),
      only: quoteName(name),
      columns: (columns.get(name) ?? []).map((row) => columnFrom(row, facts)),
      key,
      unique: unique.map(fieldsOf),
      order: key.map(quoteName).join(", ") || (view ? "" : "null"),
      view,
    };
  });
}

const KINDS: readonly [RegExp, Kind][] = [
  [/^(tinyint|bit)\(1\)/, "boolean"],
  [/^((tiny|small|medium|big)?int|bit|year)\b/, "integer"],
  [/^(float|double)/, "float"],
  [/^decimal/, "decimal"],
  [/^(datetime|timestamp)/, "instant"],
  [/^((var)?binary|\w*blob|geom\w+|\w*point|\w*linestring|\w*polygon|vector)\b/, "bytes"],
  [/^json/, "json"],
  [/^((var)?char|\w*text|enum)\b/, "text"],
];

interface TableFacts {
  readonly key: readonly string[];
  readonly checks: readonly string[];
  readonly triggers: string;
  readonly foreignKeys: readonly ForeignKey[];
}

function columnFrom(row: Row, { key, checks, triggers, foreignKeys }: TableFacts): Column {
  const [name, type, base, extra] = [String(row.name), String(row.type), String(row.base), String(row.extra)];
  // MariaDB's JSON is text under a check.
  const isJson = checks.some((check) => check.replace(/^\((.*)\)$/, "$1") === `json_valid(${quoteName(name)})`);
  const kind = isJson ? "json" : (KINDS.find(([pattern]) => pattern.test(type))?.[1] ?? "other");
  const members = codeOf(type).flatMap(({ text }) => (text.startsWith("'") ? unquoteText(text) : []));
  const tokensOf = (check: string) => codeOf(check).map(({ text }) => text);
  const listed = checks.map((check) => labelsIn(tokensOf(check), name)).find((labels) => labels && kind === "text");
  const foreignKey = foreignKeys.find(({ columns }) => columns.includes(name));
  const fallback = defaultOf(row);
  const assignment = new RegExp(`(\\bset|\\binto|,)\\s*new\\.\`?${escaped(name)}\`?(\\s*:?=|\\s+from\\b)`, "i");
  // An application draws such an id itself.
  const isUuid = type === "binary(16)" && key.length === 1 && key[0] === name;
  const made = /auto_increment/i.test(extra) ? "serial" : isUuid ? "random" : madeBy(fallback?.replace(/^'.*/s, ""));
  return {
    name,
    type,
    kind,
    nullable: row.nullable === "YES",
    scale: kind === "decimal" ? Number(row.scale) : undefined,
    labels: base === "enum" ? members : listed,
    comparison: kind === "float" ? (base === "float" ? "float4" : "float8") : undefined,
    spell: spellerOf(base, type, members),
    default: fallback,
    made: /(virtual|stored) generated/i.test(extra) ? "computed" : made,
    setByTrigger: /on update/i.test(extra) || assignment.test(triggers),
    references: foreignKey && `${foreignKey.parent}.${foreignKey.referenced[foreignKey.columns.indexOf(name)]}`,
  };
}

/** As an expression. MySQL gives a constant without its quotes. */
function defaultOf({ fallback, extra, quotes_defaults }: Row): string | undefined {
  if (fallback === null || (quotes_defaults && fallback === "NULL")) return undefined;
  const text = String(fallback);
  if (quotes_defaults)
    return text.replace(/^current_timestamp\(\)$/, "current_timestamp").replace("curdate()", "current_date");
  if (!/DEFAULT_GENERATED/.test(String(extra))) return literal(text);
  return text.replaceAll("\\'", "'").replace("curdate()", "current_date");
}
