import { z } from "zod";
import { own, sameJson } from "../base/json.ts";
import { type Change, isEffectTable } from "../state/changeset.ts";
import { digest } from "../state/digest.ts";
import type { Row } from "../state/rows.ts";
import type { RowReader } from "../world/db.ts";
import type { World } from "../world/world.ts";
import { json, type Sql, select } from "./ledger/sql.ts";
import { type Receipt, type ReceiptEffect, rowId } from "./receipt.ts";

const MOST_LATER_RECEIPTS = 2000;

export type ReadBack = Pick<Receipt, "effects" | "readBack">;

/**
 * Reads a commit's rows again, in another transaction than the one that wrote them. It needs no lock, because a later
 * commit's rows and its receipt appear together.
 */
export async function readBack(sql: Sql, rows: RowReader, world: World, receipt: Receipt): Promise<ReadBack> {
  const found = new Map<Change, Row | undefined>();
  for (const { change } of receipt.effects) {
    if (!isEffectTable(change.table)) found.set(change, await storedRow(rows, world, change));
  }
  const holds = (change: Change) => sameJson(found.get(change), change.after);
  const moved = [...found.keys()].filter((change) => !holds(change));
  // A busy row has moved on by now. The next commit to touch it has recorded how it found it.
  const later = moved.length > 0 ? await nextChanges(sql, receipt) : undefined;
  for (const change of moved) {
    const next = later?.get(rowId(change));
    if (next) found.set(change, next.before);
  }

  const note = "It was committed, but something else had changed the row when it was read back.";
  const effects = receipt.effects.map((effect): ReceiptEffect => {
    if (isEffectTable(effect.change.table)) return effect;
    return holds(effect.change) ? { ...effect, stage: "verified" } : { ...effect, note };
  });
  const seen = [...found.values()].map((row) => row ?? null);
  return { effects, readBack: { at: new Date().toISOString(), hash: digest(seen) } };
}

async function storedRow(rows: RowReader, world: World, change: Change): Promise<Row | undefined> {
  if (own(world.tables, change.table)?.key.length !== 0) return rows.get(change.table, change.key);
  // A trigger's log table may have no key, so its row is looked for by content.
  return (await rows.find(change.table, change.after ?? change.before))[0];
}

/** For each row, the first change that was committed after this receipt's. */
async function nextChanges(sql: Sql, { sequence }: Receipt): Promise<Map<string, Change>> {
  const receipts = await select(
    sql,
    z.object({ body: json<Receipt>() }),
    "SELECT body FROM _endstate_gate_receipts WHERE sequence > ? ORDER BY sequence LIMIT ?",
    [sequence, MOST_LATER_RECEIPTS],
  );
  // Only a commit's own receipt has no read-back. The others repeat a commit that may be older.
  const commits = receipts.filter(({ body }) => body.outcome === "committed" && !body.readBack);
  const changes = commits.flatMap(({ body }) => body.effects.map(({ change }) => change));
  return new Map(changes.reverse().map((change) => [rowId(change), change]));
}
