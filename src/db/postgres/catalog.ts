import { z } from "zod";
import { groupBy } from "../../base/maps.ts";
import { escaped } from "../../base/words.ts";
import type { Comparison } from "../../state/comparable.ts";
import { type Column, type Kind, labelsIn, madeBy, type SqlTable } from "../catalog.ts";
import type { Connection } from "../connection.ts";
import { quote } from "../queries.ts";
import { type Lexicon, tokensOf } from "../statements.ts";
import { spellerOf } from "./spelling.ts";

export const postgresLexicon: Lexicon = {
  tokens:
    /--[^\n]*|\/\*|[eE]'[^'\\]*(?:(?:\\.|'')[^'\\]*)*'|(?:'[^']*')+|"[^"]*"|\$(?:[\p{L}_][\p{L}\w]*)?\$|[\p{L}\w][\p{L}\w$]*|\S/gsu,
  opensQuote: (token) => /^\$.*\$$/.test(token),
  opensBody: (words) => words.at(-1) === "atomic" && words.at(-2) === "begin",
  takesData: (words) => words[0] === "copy" && words.includes("stdin"),
};

/** Holds for a row `n` of pg_namespace that is the user's. Names that start with `_endstate` are ours. */
export const USER_SCHEMA = `n.nspname !~ '^(pg_|information_schema$|_endstate)'`;

/** The name that tasks know an object in the namespace `n` by. */
export const shortName = (name: string) =>
  `(case n.nspname when 'public' then '' else n.nspname || '.' end || ${name})`;

export const outsideExtensions = (catalog: string, oid: string) =>
  `not exists (select from pg_depend where classid = '${catalog}'::regclass and objid = ${oid} and deptype = 'e')`;

// `base` sees through domains and arrays, to the type that decides how values are written.
const COLUMNS = `
with recursive base(oid, target, modifier, nested) as (
  select distinct atttypid, atttypid, -1, false from pg_attribute where attrelid >= 16384
  union all
  select b.oid, case t.typtype when 'd' then t.typbasetype else t.typelem end, greatest(b.modifier, t.typtypmod),
    b.nested or t.typtype <> 'd'
  from base b join pg_type t on t.oid = b.target where t.typtype = 'd' or (t.typcategory = 'A' and t.typelem <> 0)
)
select a.attrelid as relation, a.attname::text as name, format_type(a.atttypid, a.atttypmod) as type,
  t.typname::text as base, t.typcategory = 'S' as textual, b.nested or t.typtype = 'c' as nested,
  greatest(a.atttypmod, b.modifier) as modifier, not a.attnotnull as nullable,
  a.attidentity <> '' as identity, a.attgenerated <> '' as computed,
  coalesce(pg_get_expr(d.adbin, d.adrelid), (select typdefault from pg_type where oid = a.atttypid)) as "default",
  array(select enumlabel::text from pg_enum where enumtypid = t.oid order by enumsortorder) as labels,
  array(select pg_get_expr(conbin, conrelid) from pg_constraint where contype = 'c' and convalidated
    and (contypid = a.atttypid or (conrelid = a.attrelid and conkey = array[a.attnum])) order by conname) as checks,
  (select ${shortName("f.relname")} || '.' || fa.attname
    from pg_constraint k join pg_class f on f.oid = k.confrelid join pg_namespace n on n.oid = f.relnamespace
    join pg_attribute fa on fa.attrelid = f.oid and fa.attnum = k.confkey[array_position(k.conkey, a.attnum)]
    where k.conrelid = a.attrelid and k.contype = 'f' and not f.relispartition and ${USER_SCHEMA}
      and ${outsideExtensions("pg_class", "f.oid")}
    order by cardinality(k.conkey), k.conname limit 1) as "references"
from pg_attribute a join base b on b.oid = a.atttypid
join pg_type t on t.oid = b.target and t.typtype <> 'd' and not (t.typcategory = 'A' and t.typelem <> 0)
left join pg_attrdef d on d.adrelid = a.attrelid and d.adnum = a.attnum
where a.attrelid >= 16384 and a.attnum > 0 and not a.attisdropped order by a.attnum`;

const TABLES = `
select c.oid, ${shortName("c.relname")} as name, format('%I.%I', n.nspname, c.relname) as sql, c.relkind::text as kind,
  (select json_agg(json_build_object(
      'columns', array(select a.attname from unnest(i.indkey::int2[]) with ordinality k(number, position)
        join pg_attribute a on a.attrelid = c.oid and a.attnum = k.number
        where k.position <= i.indnkeyatts order by k.position),
      'nullable', exists (select from pg_attribute where attrelid = c.oid and attnum = any(i.indkey) and not attnotnull))
      order by i.indisprimary desc, i.indnkeyatts, i.indkey::text)
    from pg_index i where i.indrelid = c.oid and c.relkind <> 'm' and i.indisunique and i.indisvalid
      and i.indpred is null and i.indexprs is null) as indexes,
  (select string_agg(p.prosrc || ' arguments: ' || encode(g.tgargs, 'escape'), ' ') from pg_trigger g
    join pg_proc p on p.oid = g.tgfoid where g.tgrelid = c.oid and not g.tgisinternal) as triggers
from pg_class c join pg_namespace n on n.oid = c.relnamespace
where c.relkind in ('r', 'p', 'v', 'm') and not c.relispartition and ${USER_SCHEMA} and c.relname !~ '^_endstate'
  and ${outsideExtensions("pg_class", "c.oid")}
order by 2`;

const ColumnRow = z.object({
  relation: z.number(),
  name: z.string(),
  type: z.string(),
  base: z.string(),
  textual: z.boolean(),
  nested: z.boolean(),
  modifier: z.number(),
  nullable: z.boolean(),
  identity: z.boolean(),
  computed: z.boolean(),
  default: z.string().nullable(),
  labels: z.array(z.string()),
  checks: z.array(z.string()),
  references: z.string().nullable(),
});

const TableRow = z.object({
  oid: z.number(),
  name: z.string(),
  sql: z.string(),
  kind: z.string(),
  indexes: z.array(z.object({ columns: z.array(z.string()), nullable: z.boolean() })).nullable(),
  triggers: z.string().nullable(),
});

const KINDS = new Map<string, Kind>([
  ["int2", "integer"],
  ["int4", "integer"],
  ["int8", "integer"],
  ["float4", "float"],
  ["float8", "float"],
  ["numeric", "decimal"],
  ["bool", "boolean"],
  ["timestamp", "instant"],
  ["timestamptz", "instant"],
  ["bytea", "bytes"],
  ["json", "json"],
  ["jsonb", "json"],
]);

const COMPARISONS: readonly Comparison[] = ["float4", "float8", "money", "interval", "numrange"];

/** A partitioned table is one table, whichever partition holds a row. */
export async function readPostgresSchema(connection: Connection): Promise<SqlTable[]> {
  const tables = z.array(TableRow).parse(await connection.query(TABLES));
  const columns = groupBy(z.array(ColumnRow).parse(await connection.query(COLUMNS)), ({ relation }) => relation);
  return tables.map(({ oid, name, sql, kind, indexes, triggers }) => {
    const key = indexes?.find(({ nullable }) => !nullable)?.columns;
    const view = kind === "v" || kind === "m";
    return {
      name,
      sql,
      only: kind === "r" ? `only ${sql}` : sql,
      columns: (columns.get(oid) ?? []).map((row) => columnFrom(row, triggers ?? "")),
      key: key ?? [],
      unique: indexes?.map((index) => index.columns) ?? [],
      order: key?.map(quote).join(", ") ?? (view ? "" : "tableoid, ctid"),
      view,
    };
  });
}

function columnFrom(row: z.output<typeof ColumnRow>, triggers: string): Column {
  const { name, type, nested, nullable, labels, modifier, base } = row;
  const kind = KINDS.get(base) ?? (row.textual || labels.length > 0 ? "text" : "other");
  // Eleven signed bits hold the scale. A negative one leaves no digits after the point.
  const scale = Math.max(0, (((modifier - 4) & 0x7ff) ^ 1024) - 1024);
  const field = escaped(name);
  const assignment = new RegExp(
    `(\\bnew\\."?${field}"?\\s*:?=|\\binto\\s+new\\."?${field}\\b|arguments: ${field}\\\\000)`,
    "i",
  );
  // A domain's check calls the column VALUE.
  const [listed] = row.checks
    .map((check) => labelsIn(tokensOf(check, postgresLexicon), /\bVALUE\b/.test(check) ? "value" : name))
    .filter((found) => found && kind === "text" && !nested);
  return {
    name,
    type,
    kind,
    nested,
    nullable,
    scale: kind === "decimal" && modifier >= 4 ? scale : undefined,
    labels: labels.length > 0 ? labels : listed,
    comparison: base === "citext" ? "caseless" : COMPARISONS.find((one) => one === base),
    spell: spellerOf(base, modifier),
    searchIndex: base === "tsvector",
    default: row.default ?? undefined,
    made: row.computed ? "computed" : row.identity ? "serial" : madeBy(row.default ?? undefined),
    setByTrigger: assignment.test(triggers),
    references: row.references ?? undefined,
  };
}
