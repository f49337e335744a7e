import { z } from "zod";
import { own, sameJson } from "../base/json.ts";
import type { Change } from "../state/changeset.ts";
import { digest } from "../state/digest.ts";
import type { Row } from "../state/rows.ts";
import type { World } from "../world/world.ts";
import { json, select } from "./ledger/sql.ts";
import { isOutgoing, type Receipt, type ReceiptEffect, rowId } from "./receipt.ts";
import type { Locked } from "./storage/storage.ts";

const MOST_LATER_RECEIPTS = 2000;

/** Reads a commit's rows again, in another transaction than the one that wrote them. */
export async function readBack(locked: Locked, world: World, receipt: Receipt) {
  const seen: (Row | null)[] = [];
  const effects: ReceiptEffect[] = [];
  let later: Map<string, Change> | undefined;
  for (const effect of receipt.effects) {
    const { change } = effect;
    if (isOutgoing(change)) {
      effects.push(effect);
      continue;
    }
    let row = await storedRow(locked, world, change);
    if (!sameJson(row, change.after)) {
      // A busy row has moved on by now. The next commit to touch it has recorded how it found it.
      later ??= await nextChanges(locked, receipt);
      const next = later.get(rowId(change));
      if (next) row = next.before;
    }
    seen.push(row ?? null);
    const note = "It was committed, but something else had changed the row when it was read back.";
    effects.push(sameJson(row, change.after) ? { ...effect, stage: "verified" } : { ...effect, note });
  }
  return { effects, readBack: { at: new Date().toISOString(), hash: digest(seen) } };
}

async function storedRow({ rows }: Locked, world: World, change: Change): Promise<Row | undefined> {
  if (own(world.tables, change.table)?.key.length !== 0) return rows.get(change.table, change.key);
  // A trigger's log table may have no key, so its row is looked for by content.
  return (await rows.find(change.table, change.after ?? change.before))[0];
}

/** For each row, the first change that was committed after this receipt's. */
async function nextChanges({ sql }: Locked, { sequence }: Receipt): Promise<Map<string, Change>> {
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
