// dblink commits on a connection of its own, and no trigger or setting can stop it. So what would call it is not run.
import { escaped } from "../../base/words.ts";
import type { Connection } from "../connection.ts";
import { writes } from "../writes.ts";
import { outsideExtensions } from "./catalog.ts";

const OBJECTS = `select * from (
  select 'function' as kind, proname::text as name, coalesce(pg_get_function_sqlbody(p.oid), prosrc) as source, 0 as events
    from pg_proc p where p.oid >= 16384 and ${outsideExtensions("pg_proc", "p.oid")}
  union all select 'view', relname, pg_get_viewdef(oid), 0 from pg_class where oid >= 16384 and relkind = 'v'
  union all select 'table', relname, proname || '()', tgtype from pg_trigger join pg_class c on c.oid = tgrelid
    join pg_proc p on p.oid = tgfoid where not tgisinternal and tgenabled <> 'D' and tgname !~ '^_endstate'
  ) as objects`;

const CALL = /\bdblink(_exec|_send_query)?"?\s*\(/gi;
const REMOTE_QUERY = /^[^;]*?(?:'\s*(select\b(?:[^']|'')*)'|(\$\w*\$)\s*(select\b.*?)\2)/is;

function callsToWrite(sql: string): boolean {
  return [...sql.matchAll(CALL)].some(({ 1: sends, index }) => {
    const [, quoted, , dollarQuoted] = REMOTE_QUERY.exec(sql.slice(index)) ?? [];
    const query = quoted?.replaceAll("''", "'") ?? dollarQuoted;
    return sends !== undefined || query === undefined || writes(query) !== "no";
  });
}

/** Finds a use of an object in SQL. `events` has the bits of `pg_trigger.tgtype`. */
function useOf(kind: string, name: string, events: number): RegExp {
  const named = String.raw`\b${escaped(name)}\b"?`;
  if (kind !== "table") return new RegExp(kind === "view" ? named : String.raw`${named}\s*\(`, "i");
  const table = String.raw`\s+(only\s+)?("?\w+"?\.)?"?${named}`;
  const forms = [
    String.raw`merge\s+into${table}`,
    events & 4 && String.raw`insert\s+into${table}`,
    events & 8 && String.raw`delete\s+from${table}`,
    events & 16 && String.raw`update${table}|into${table}[^;]*\bdo\s+update`,
  ];
  return new RegExp(forms.filter(Boolean).join("|"), "i");
}

/** Gives a function that names what in a statement may write through dblink. */
export async function dblinkWrites(connection: Connection): Promise<(statement: string) => string | undefined> {
  if ((await connection.query("select from pg_proc where proname = 'dblink'")).length === 0) return () => undefined;
  const objects = await connection.query(OBJECTS);
  const found = new Map<object, { what: string; use: RegExp }>();
  const writerIn = (sql: string) =>
    callsToWrite(sql) ? "its SQL" : [...found.values()].find(({ use }) => use.test(sql))?.what;
  for (let known = -1; known < found.size; ) {
    known = found.size;
    for (const object of objects) {
      const { kind, name, source, events } = object;
      if (found.has(object) || !writerIn(String(source))) continue;
      const what = kind === "table" ? `a trigger on ${name}` : `the ${kind} ${name}`;
      found.set(object, { what, use: useOf(String(kind), String(name), Number(events)) });
    }
  }
  return writerIn;
}
