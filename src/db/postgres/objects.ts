import type { Row } from "../../state/rows.ts";
import type { Connection } from "../connection.ts";
import { outsideExtensions, shortName, USER_SCHEMA } from "./catalog.ts";

const CATALOGS = {
  pg_attribute: "attrelid",
  pg_index: "indexrelid",
  pg_inherits: "inhrelid",
  pg_description: "objoid",
  pg_sequence: "seqrelid",
  pg_class: "oid",
  pg_attrdef: "oid",
  pg_constraint: "oid",
  pg_trigger: "oid",
  pg_rewrite: "oid",
  pg_policy: "oid",
  pg_proc: "oid",
  pg_type: "oid",
  pg_enum: "oid",
  pg_extension: "oid",
};

// Any DDL, TRUNCATE included, adds a catalog row, removes one, or gives one a newer transaction id.
export const CATALOG_VERSION = `select count(*) || ' ' || sum(xmin::text::bigint) as version from (select xmin from pg_namespace
  ${Object.entries(CATALOGS)
    .map(([catalog, id]) => `union all select xmin from pg_catalog.${catalog} where ${id} >= 16384`)
    .join("\n")}) as written`;

/** Stays the same for as long as no DDL has been committed. It is cheap, and takes no lock on a user's table. */
export async function readCatalogVersion(connection: Connection): Promise<string> {
  return String((await connection.query(CATALOG_VERSION))[0]?.version);
}

const relation = shortName("c.relname");
const inRelation = (id: string) => `join pg_class c on c.oid = ${id} join pg_namespace n on n.oid = c.relnamespace
  where ${USER_SCHEMA} and ${outsideExtensions("pg_class", "c.oid")}`;
/** The agents' login stands in for our own role, and has another name in each run. */
const asOurs = (roles: string) => `regexp_replace(${roles}::text, 'endstate_[0-9a-f]{22}_0', current_user::text, 'g')`;
const access = (owner: string, acl: string, kind: string) => `
  'owner ' || nullif(${asOurs(`pg_get_userbyid(${owner})`)}, current_user::text),
  'grants ' || ${asOurs(`nullif(${acl}, acldefault('${kind}', ${owner}))`)}`;
const constraints = (owner: string) =>
  `(select string_agg(pg_get_constraintdef(k.oid), ', ' order by k.conname) from pg_constraint k
    where ${owner} and k.contype <> 'n')`;

// A table's columns and constraints are part of it, so that creating one is one effect.
const OBJECTS = `
select case c.relkind when 'v' then 'view' when 'm' then 'view' when 'c' then 'type' else 'table' end as kind,
  ${relation} as name, concat_ws('; ',
    (select string_agg(concat_ws(' ', quote_ident(a.attname), format_type(a.atttypid, a.atttypmod),
        case when a.attnotnull then 'not null' end, 'default ' || pg_get_expr(d.adbin, d.adrelid),
        case when a.attidentity <> '' then 'identity' end, 'grants ' || ${asOurs("a.attacl")},
        'comment ' || col_description(c.oid, a.attnum)), ', ' order by a.attnum)
      from pg_attribute a left join pg_attrdef d on d.adrelid = a.attrelid and d.adnum = a.attnum
      where a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped),
    ${constraints("k.conrelid = c.oid")},
    case when c.relkind in ('v', 'm') then pg_get_viewdef(c.oid) end,
    (select 'part of ' || string_agg(inhparent::regclass::text, ', ') from pg_inherits where inhrelid = c.oid),
    pg_get_expr(c.relpartbound, c.oid), 'with ' || c.reloptions::text,
    case when c.relpersistence = 'u' then 'unlogged' end,
    case when c.relrowsecurity then 'row security' end, case when c.relforcerowsecurity then 'forced' end,
    (select 'foreign keys off' from pg_trigger where tgrelid = c.oid and tgconstraint <> 0 and tgenabled = 'D' limit 1),
    ${access("c.relowner", "c.relacl", "r")}, 'comment ' || obj_description(c.oid, 'pg_class')) as definition
from pg_class r ${inRelation("r.oid")} and c.relkind in ('r', 'p', 'v', 'm', 'f', 'c')
union all
select 'index', ${relation}, pg_get_indexdef(c.oid) from pg_index i ${inRelation("i.indexrelid")}
  and not exists (select from pg_constraint where conindid = c.oid and contype <> 'f')
union all
select 'sequence', ${relation}, concat_ws(' ', 'start', seqstart, 'by', seqincrement, 'from', seqmin, 'to', seqmax)
from pg_sequence ${inRelation("seqrelid")}
  and not exists (select from pg_depend where classid = 'pg_class'::regclass and objid = c.oid and deptype in ('a', 'i'))
union all
select 'trigger', ${relation} || '.' || tgname, pg_get_triggerdef(g.oid)
  || case tgenabled when 'D' then '; disabled' when 'R' then '; replica' when 'A' then '; always' else '' end
from pg_trigger g ${inRelation("tgrelid")} and not tgisinternal and tgname !~ '^_endstate'
union all
select 'rule', ${relation} || '.' || rulename, pg_get_ruledef(w.oid)
from pg_rewrite w ${inRelation("ev_class")} and rulename <> '_RETURN'
union all
select 'policy', ${relation} || '.' || polname, concat_ws(' ', polcmd, polpermissive, polroles::regrole[],
  'using ' || pg_get_expr(polqual, c.oid), 'check ' || pg_get_expr(polwithcheck, c.oid))
from pg_policy ${inRelation("polrelid")}
union all
select 'function', ${shortName("p.proname")} || '(' || pg_get_function_identity_arguments(p.oid) || ')',
  concat_ws('; ', case when p.prokind <> 'a' then pg_get_functiondef(p.oid) end, ${access("p.proowner", "p.proacl", "f")})
from pg_proc p join pg_namespace n on n.oid = p.pronamespace
where ${USER_SCHEMA} and ${outsideExtensions("pg_proc", "p.oid")}
union all
select 'type', ${shortName("t.typname")}, concat_ws('; ',
  (select string_agg(quote_literal(enumlabel), ', ' order by enumsortorder) from pg_enum where enumtypid = t.oid),
  format_type(nullif(t.typbasetype, 0), t.typtypmod), case when t.typnotnull then 'not null' end,
  'default ' || t.typdefault, ${constraints("k.contypid = t.oid")})
from pg_type t join pg_namespace n on n.oid = t.typnamespace
where t.typtype in ('e', 'd', 'r') and ${USER_SCHEMA} and ${outsideExtensions("pg_type", "t.oid")}
union all
select 'schema', n.nspname::text, concat_ws('; ', ${access("n.nspowner", "n.nspacl", "n")})
from pg_namespace n where ${USER_SCHEMA} and ${outsideExtensions("pg_namespace", "n.oid")}
union all
select 'extension', extname::text, extversion from pg_extension
order by 1, 2`;

export function readObjects(connection: Connection): Promise<Row[]> {
  return connection.query(OBJECTS);
}

// Rows come and go without a trigger only if storage is replaced (TRUNCATE, a rewrite), if columns or partitions
// change, or if our trigger is touched. Switching it off and on again leaves a newer transaction id on it, as a refresh
// does on a materialized view.
const LAYOUTS = `
select ${relation} as name, string_agg(concat_ws(' ', part.oid, part.relname,
    (select string_agg(concat_ws(':', attnum, attname, atttypid, atttypmod), ',' order by attnum)
      from pg_attribute where attrelid = part.oid and attnum > 0 and not attisdropped),
    (select string_agg(concat_ws(':', g.xmin, p.xmin), ',' order by g.oid)
      from pg_trigger g join pg_proc p on p.oid = g.tgfoid where tgrelid = part.oid and tgname ~ '^_endstate')
  ), ';' order by part.oid) || '|' || string_agg(concat_ws(' ', part.relfilenode,
    case when part.relkind = 'm' then part.xmin end), ';' order by part.oid) as layout
from pg_class part join pg_class c on c.oid = coalesce(pg_partition_root(part.oid), part.oid)
join pg_namespace n on n.oid = c.relnamespace
where part.relkind in ('r', 'p', 'm') and part.oid >= 16384 group by 1`;

/** By table, a text that stays the same for as long as the log holds every write to that table. */
export async function readLayouts(connection: Connection): Promise<Record<string, string>> {
  return Object.fromEntries((await connection.query(LAYOUTS)).map(({ name, layout }) => [name, String(layout)]));
}

/** A layout without its storage. It stays the same through a TRUNCATE. */
export const shapeOf = (layout = "") => layout.replace(/\|[^|]*$/, "");
