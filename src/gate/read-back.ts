import { z } from "zod";
import { own, sameJson } from "../base/json.ts";
import { type Change, isEffectTable, rowId, rowOf } from "../state/changeset.ts";
import { digest } from "../state/digest.ts";
import { withPlainNulls } from "../state/json-null.ts";
import type { Row } from "../state/rows.ts";
import type { RowReader } from "../world/db.ts";
import type { World } from "../world/world.ts";
import { json, type Sql, select } from "./ledger/sql.ts";
import type { Receipt, ReceiptEffect } from "./receipt.ts";
import { HIDDEN, isHidden } from "./secret-columns.ts";
import { sessionFor } from "./session.ts";
import type { Context } from "./settings.ts";

const MOST_LATER_RECEIPTS = 2000;

export type ReadBack = Pick<Receipt, "effects" | "readBack">;

/** The fields that a receipt has whole. */
const shownOf = (row: Row): Row => Object.fromEntries(Object.entries(row).filter(([, value]) => !isHidden(value)));

/**
 * Reads a commit's rows again, outside any transaction. It needs no lock, because a later commit's rows and its receipt
 * appear together.
 */
export async function readBack({ storage, settings }: Context, receipt: Receipt): Promise<ReadBack> {
  const rows = storage.reader(sessionFor(settings, receipt).settings);
  const changes = receipt.effects.map(({ change }) => change).filter(({ table }) => !isEffectTable(table));
  const found = new Map(
    await Promise.all(changes.map(async (change) => [change, await storedRow(rows, storage.world, change)] as const)),
  );
  const holds = (change: Change) => {
    const [row, { after }] = [found.get(change), change];
    return row && after
      ? Object.entries(withPlainNulls(shownOf(after))).every(([field, value]) =>
          sameJson(own(withPlainNulls(row), field), value),
        )
      : row === after;
  };
  const moved = changes.filter((change) => !holds(change));
  // A busy row has moved on by now. The later commits to touch it have recorded how they found it.
  for (const later of moved.length > 0 ? (await laterChanges(storage.sql, receipt)).reverse() : []) {
    const change = moved.find((one) => rowId(one) === rowId(later));
    if (change) found.set(change, later.before && { ...found.get(change), ...later.before });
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
  const byKey = own(world.tables, change.table)?.key.length !== 0 && !change.key.startsWith(HIDDEN);
  // A trigger's log table may have no key, so its row is looked for by content.
  return byKey ? rows.get(change.table, change.key) : (await rows.find(change.table, shownOf(rowOf(change))))[0];
}

/** What was committed after this receipt, in order. */
async function laterChanges(sql: Sql, { sequence }: Receipt): Promise<Change[]> {
  const receipts = await select(
    sql,
    z.object({ body: json<Receipt>() }),
    "SELECT body FROM _endstate_gate_receipts WHERE sequence > ? ORDER BY sequence LIMIT ?",
    [sequence, MOST_LATER_RECEIPTS],
  );
  // Only a commit's own receipt has no read-back. The others repeat a commit that may be older.
  const commits = receipts.filter(({ body }) => body.outcome === "committed" && !body.readBack);
  return commits.flatMap(({ body }) => body.effects.map(({ change }) => change));
}
