import { underLock } from "./commit.ts";
import { draftById, dueDrafts, statusOf } from "./ledger/drafts.ts";
import { publish } from "./outbox/announce.ts";
import type { Context } from "./settings.ts";
import { expire, settleLater } from "./settle.ts";

/** Expires old drafts, and takes up effects and events that are due. One draft's trouble does not hold up the others. */
export async function sweep(context: Context): Promise<void> {
  const { sql, world } = context.storage;
  const failures: unknown[] = [];
  for (const id of await dueDrafts(sql, world.name, Date.now())) {
    if (context.background.closed) break;
    await lookAfter(context, id).catch((error: unknown) => failures.push(error));
  }
  context.background.run(publish(context));
  if (failures.length > 0) throw failures[0];
}

async function lookAfter(context: Context, id: string): Promise<void> {
  const found = await draftById(context.storage.sql, id);
  if (found.status === "committed") return void (await settleLater(context, found));
  await underLock(context, id, async (sql, draft) => {
    if (statusOf(draft) !== draft.status) await expire(context, sql, draft);
  });
}
