// Temporary triggers, which only our connection has, log what it writes.
import { canonicalJson } from "../../base/json.ts";
import { groupBy } from "../../base/maps.ts";
import { pickFields } from "../../state/rows.ts";
import { sqlAccess } from "../access.ts";
import type { Recorder, RowVersion } from "../capture.ts";
import type { SqlTable } from "../catalog.ts";
import type { Connection } from "../connection.ts";
import { quote } from "../queries.ts";

/** Starts to log what this connection writes, and returns the way to read the log for one transaction. */
export async function recorder(connection: Connection, stored: readonly SqlTable[]): Promise<Recorder> {
  const virtual = await connection.query("select name from pragma_table_list where type = 'virtual'");
  const tables = stored.filter((table) => !virtual.some(({ name }) => name === table.name));
  const width = Math.max(1, ...tables.map(({ columns }) => columns.length));
  const slots = (count: number) => Array.from({ length: count }, (_, at) => `endstate_${at}`).join(", ");
  const collisions = await collisionsIn(connection);
  const triggers = tables.flatMap((table, number) => {
    const log = (row: string, sign: number) => {
      const fields = table.columns.map(({ name }) => `${row}.${quote(name)} as ${quote(name)}`).join(", ");
      return `insert into _endstate_log (number, sign, ${slots(table.columns.length)})
        select ${number}, ${sign}, ${connection.dialect.selection(table)} from (select ${fields});`;
    };
    const bodies = { insert: log("new", 1), update: log("old", -1) + log("new", 1), delete: log("old", -1) };
    const inTheWay = (collisions.get(table.name) ?? []).map(
      (condition) => `insert into _endstate_log (number, sign, ${slots(table.columns.length)})
        select ${number}, 0, ${connection.dialect.selection(table)} from ${table.sql} where ${condition};`,
    );
    const trigger = (when: string, op: string, body: string) =>
      `create temp trigger _endstate_${when}_${op}_${number} ${when} ${op} on main.${table.sql} begin ${body} end;`;
    return [
      ...Object.entries(bodies).map(([op, body]) => trigger("after", op, body)),
      ...(inTheWay.length > 0 ? ["insert", "update"] : []).map((op) => trigger("before", op, inTheWay.join(""))),
    ];
  });
  await connection.exec(`create temp table _endstate_log (number, sign, ${slots(width)}); ${triggers.join("\n")}`);

  return async () => {
    await connection.exec("delete from _endstate_log");
    return async () => {
      const versions = (await connection.query("select * from _endstate_log order by rowid")).flatMap((logged) => {
        const table = tables[Number(logged.number)];
        return table ? { table, row: connection.dialect.decode(table, logged), count: Number(logged.sign) } : [];
      });
      return collisions.size > 0 ? withReplaced(connection, versions) : versions;
    };
  };
}

/**
 * No trigger fires for a row that REPLACE removes. So in a schema that uses it, the rows that a write collides with are
 * logged first, with a count of 0. By table, this gives a condition for each unique index, which may find too many.
 */
async function collisionsIn(connection: Connection): Promise<Map<string, string[]>> {
  const scripts = await connection.query("select sql from sqlite_schema where sql like '%replace%'");
  if (!scripts.some(({ sql }) => /\b(or|conflict)\s+replace\b|\breplace\s+into\b/i.test(String(sql)))) return new Map();
  const indexes = await connection.query(
    `select t.name, coalesce(group_concat(format('"%w" = new."%w" collate "%w"', x.name, x.name, x.coll), ' and ')
       filter (where x.name is not null), 'true') as condition
     from pragma_table_list t, pragma_index_list(t.name) i, pragma_index_xinfo(i.name) x
     where t.schema = 'main' and i."unique" and x.key group by t.name, i.name
     union all select name, '_rowid_ = new._rowid_' from pragma_table_list where schema = 'main' and not wr`,
  );
  const byTable = groupBy(indexes, ({ name }) => String(name));
  return new Map([...byTable].map(([name, all]) => [name, all.map(({ condition }) => String(condition))]));
}

/** A row that was in the way was replaced if it is gone, and the log does not say where to. */
async function withReplaced(connection: Connection, versions: readonly RowVersion[]): Promise<RowVersion[]> {
  const written = versions.filter(({ count }) => count !== 0);
  for (const [, history] of groupBy(versions, ({ table, row }) => canonicalJson([table.name, row]))) {
    const since = history.slice(history.findIndex(({ count }) => count === 0));
    if (since[0]?.count !== 0) continue;
    const { table, row } = since[0];
    const rows = sqlAccess(connection, { tables: {}, sqlTables: new Map([[table.name, table]]) });
    const found = await rows.find(table.name, pickFields(row, table.key));
    const isThere = found.some((other) => canonicalJson(other) === canonicalJson(row));
    const missing = since.reduce((sum, { count }) => sum + count, 1) - Number(isThere);
    if (missing > 0) written.push({ table, row, count: -missing });
  }
  return written;
}

/** For a connection that seldom writes. The triggers are made in the first transaction, and go if it is rolled back. */
export function lazyRecorder(connection: Connection, stored: readonly SqlTable[]): Recorder {
  let record: Recorder | undefined;
  return async () => {
    const [log] = await connection.query("select 1 from sqlite_temp_master where name = '_endstate_log'");
    if (!log || !record) record = await recorder(connection, stored);
    return record();
  };
}
