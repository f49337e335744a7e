// Compares a database with an untouched copy on the same server, and makes it equal to that copy again.
import { groupBy } from "../../base/maps.ts";
import type { Change } from "../../state/changeset.ts";
import type { RowVersion } from "../capture.ts";
import { type SqlTable, storedTables } from "../catalog.ts";
import type { Connection } from "../connection.ts";
import { compareRows } from "../difference.ts";
import { RESETTING } from "./definitions.ts";
import { quoteName } from "./lexicon.ts";
import type { Scope } from "./log.ts";

const namesOf = (columns: SqlTable["columns"]) => columns.map(({ name }) => quoteName(name)).join(", ");

function side(connection: Connection, table: SqlTable, from: string, condition = "true") {
  // Naming the columns brings in the invisible ones.
  return {
    connection,
    table,
    source: `(select ${namesOf(table.columns)} from ${from} as s where ${condition}) as part`,
  };
}

/** How the rows in `scopes` differ from those in the database `base`, once `known` is laid over that. */
export async function changesWithin(
  connection: Connection,
  base: string,
  scopes: ReadonlyMap<SqlTable, Scope>,
  known: readonly RowVersion[],
): Promise<Change[]> {
  const given = groupBy(known, ({ table }) => table);
  const changes: Change[][] = [];
  for (const [table, scope] of scopes) {
    const original = `${base}.${table.sql}`;
    const before = side(connection, table, original, scope(table.sql));
    const after = side(connection, table, table.sql, scope(original));
    changes.push(await compareRows({ before, after, given: given.get(table) }));
  }
  return changes.flat();
}

/** The same for whole tables, of which some were created, altered or dropped. */
export async function changesAcross(
  connection: Connection,
  base: string,
  [then, now]: readonly [readonly SqlTable[], readonly SqlTable[]],
  known: readonly RowVersion[],
): Promise<Change[]> {
  const changes: Change[][] = [];
  for (const name of new Set([...then, ...storedTables(now)].map((table) => table.name))) {
    const [was, is] = [then, storedTables(now)].map((tables) => tables.find((table) => table.name === name));
    const before = was && side(connection, was, `${base}.${was.sql}`);
    const after = is && side(connection, is, is.sql);
    changes.push(await compareRows({ before, after, given: known.filter(({ table }) => table === was) }));
  }
  return changes.flat();
}

/** Changes of these tables, as the rows that went and came. */
export function versionsOf(changes: readonly Change[], tables: readonly SqlTable[]): RowVersion[] {
  const byName = new Map(tables.map((table) => [table.name, table]));
  return changes.flatMap(({ table: name, before, after }) => {
    const table = byName.get(name);
    if (!table) return [];
    return [
      ...(before ? [{ table, row: before, count: -1 }] : []),
      ...(after ? [{ table, row: after, count: 1 }] : []),
    ];
  });
}

/** Lets rows in as they are stored elsewhere: an id of 0, a zero date, a child before its parent. */
export const AS_STORED = "foreign_key_checks = 0, sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'";

/** Replaces the rows in `scopes` with those of the database `base`, which never leave the server. */
export async function restore(
  connection: Connection,
  base: string,
  scopes: ReadonlyMap<SqlTable, Scope>,
  more: readonly string[] = [],
): Promise<void> {
  await connection.query(`set ${RESETTING} = 1, ${AS_STORED}`);
  // Not one transaction, which a server may refuse for tables of several engines.
  for (const [table, scope] of scopes) {
    const original = `${base}.${table.sql}`;
    const columns = namesOf(table.columns.filter(({ made }) => made !== "computed"));
    await connection.query(`delete s from ${table.sql} as s where ${scope(original)}`);
    await connection.query(
      `insert into ${table.sql} (${columns}) select ${columns} from ${original} as s where ${scope(table.sql)}`,
    );
  }
  for (const statement of more) await connection.query(statement);
  await connection.query(`set ${RESETTING} = null, foreign_key_checks = 1, sql_mode = default`);
}
