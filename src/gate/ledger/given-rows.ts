// The rows that a stopped draft saw. They will have changed by the time someone wants to make a test of it.
import { z } from "zod";
import { own } from "../../base/json.ts";
import type { Changeset } from "../../state/changeset.ts";
import { keyOf, type Row, type Rows } from "../../state/rows.ts";
import type { RowReader } from "../../world/db.ts";
import { referenceTarget, type World } from "../../world/world.ts";
import type { Dependency } from "../reads.ts";
import type { Receipt } from "../receipt.ts";
import { json, type Sql, select } from "./sql.ts";

const MOST_ROWS = 500;

/** The rows that were read or changed, and those that they refer to, up to a limit. */
export async function givenRowsOf(
  world: World,
  reads: readonly Dependency[],
  changes: Changeset,
  live: RowReader,
): Promise<Rows> {
  const found = new Map<string, Map<string, Row>>();
  const queries = [...changes.map(({ table, key }) => ({ kind: "get", table, key }) as const), ...reads];
  const wanted = new Map(queries.map((query) => [textOf(query), query]));
  let room = MOST_ROWS;
  // `wanted` grows while it is walked.
  for (const query of wanted.values()) {
    const table = own(world.tables, query.table);
    if (!table || table.key.length === 0 || room === 0) continue;
    const rows = found.get(query.table) ?? new Map<string, Row>();
    for (const row of await answerTo(query, live, room)) {
      if (rows.has(keyOf(row, table.key))) continue;
      found.set(query.table, rows.set(keyOf(row, table.key), row));
      room--;
      for (const parent of parentsOf(row, table.references ?? {}, world)) wanted.set(textOf(parent), parent);
    }
  }
  return Object.fromEntries([...found].map(([table, rows]) => [table, [...rows.values()]]));
}

const textOf = (query: Dependency) => JSON.stringify([query.table, query.kind === "get" ? query.key : query.where]);

async function answerTo(query: Dependency, live: RowReader, room: number): Promise<readonly Row[]> {
  if (query.kind === "get") return [(await live.get(query.table, query.key)) ?? []].flat();
  return (await live.count(query.table, query.where)) > room ? [] : live.find(query.table, query.where);
}

function parentsOf(row: Row, references: Readonly<Record<string, string | undefined>>, world: World): Dependency[] {
  return Object.entries(references).flatMap(([name, target]): Dependency[] => {
    const value = own(row, name);
    if (!target || (typeof value !== "string" && typeof value !== "number")) return [];
    const { table, field } = referenceTarget(target, world.tables);
    return field === undefined ? [] : [{ kind: "find", table, where: { [field]: value } }];
  });
}

/** Rows that were read after some changes, as they were before them. */
export function rowsBefore(found: Rows, changes: Changeset, world: World): Rows {
  const rows = { ...found };
  for (const { table, key, before: old } of changes) {
    const fields = own(world.tables, table)?.key ?? [];
    if (fields.length === 0 || !(old || own(rows, table))) continue;
    rows[table] = [...(own(rows, table) ?? []).filter((row) => keyOf(row, fields) !== key), ...(old ? [old] : [])];
  }
  return rows;
}

export function saveGivenRows(sql: Sql, draft: string, decision: number, rows: Rows): Promise<void> {
  const text = "INSERT INTO _endstate_gate_scenes (draft, decision, given) VALUES (?, ?, ?)";
  return sql.writeAll([[text, [draft, decision, JSON.stringify(rows)]]]);
}

/** The latest up to this decision. A reviewer's rejection has those of the submission before it. */
export async function givenRowsAt(sql: Sql, { draft, decision }: Receipt): Promise<Rows> {
  const text =
    "SELECT given FROM _endstate_gate_scenes WHERE draft = ? AND decision <= ? ORDER BY decision DESC LIMIT 1";
  const [found] = await select(sql, z.object({ given: json<Rows>() }), text, [draft, decision]);
  return found?.given ?? {};
}
