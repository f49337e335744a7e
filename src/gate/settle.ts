// What follows a commit: the read-back, the outbox, and a receipt for each piece of news.

import { canonicalJson } from "../base/json.ts";
import { isEffectTable } from "../state/changeset.ts";
import { underLock, withLog } from "./commit.ts";
import { deliver } from "./outbox/deliver.ts";
import { appendIfLatest, appendReceipt, type LockedDraft, latestReceipt, lockedDraft } from "./ledger/chain.ts";
import { type DraftRecord, draftById, dueDrafts, statusOf, updateDraft } from "./ledger/drafts.ts";
import { outgoingOf } from "./ledger/outbox.ts";
import type { Sql } from "./ledger/sql.ts";
import { type ReadBack, readBack } from "./read-back.ts";
import { progressOf, type Receipt, type ReceiptEffect } from "./receipt.ts";
import { leaseEnd, type Recorded, record } from "./record.ts";
import type { Context } from "./settings.ts";

const sendsAnything = ({ effects }: Receipt) => effects.some(({ change }) => isEffectTable(change.table));

/** For whoever has just recorded a decision, and so holds the lease. A failure here does not undo a commit. */
export async function settleNow(context: Context, { draft, receipt }: Recorded): Promise<Receipt> {
  if (receipt.outcome !== "committed") return receipt;
  try {
    // Before the outbox: a receiver may be slow, and the host may well answer it by updating these very rows.
    const read = await readBack(context, receipt);
    if (!sendsAnything(receipt)) {
      const next = { ...receipt, ...read, ...progressOf(receipt.outcome, read.effects) };
      const appended = await context.storage.atomically((sql) => appendIfLatest(sql, draft, next, { due: null }));
      if (appended) return appended;
    }
    const due = sendsAnything(receipt) ? await deliver(context, draft) : null;
    return await catchUp(context, draft.id, { read, done: { lease: draft.lease, due } });
  } catch (error) {
    context.settings.onError(error);
    return receipt;
  }
}

/** For anyone else: takes over a committed draft if its time has come, and otherwise only reports on it. */
export async function settleLater(context: Context, draft: DraftRecord): Promise<Receipt> {
  const { storage, settings } = context;
  const lease = draft.lease + 1;
  const isDue = draft.due !== null && draft.due <= Date.now();
  const taken =
    isDue &&
    (await updateDraft(
      storage.sql,
      draft.id,
      { lease, due: leaseEnd(settings) },
      { lease: draft.lease, due: draft.due },
    ));
  const latest = await latestReceipt(storage.sql, draft);
  const receipt = latest.readBack ? latest : await catchUp(context, draft.id, {});
  if (!taken) return receipt;
  return catchUp(context, draft.id, { done: { lease, due: await deliver(context, { ...draft, lease }) } });
}

interface News {
  /** The holder of the lease has finished, and says when to come back. */
  readonly done?: Pick<DraftRecord, "lease" | "due">;
  readonly read?: ReadBack;
  readonly reply?: Receipt["reply"];
}

/** Brings a decided draft's receipt up to date. It adds to the chain only if there is something new to say. */
export async function catchUp(context: Context, id: string, { done, reply, ...news }: News): Promise<Receipt> {
  const { storage } = context;
  const known = news.read ? undefined : await latestReceipt(storage.sql, await draftById(storage.sql, id));
  const readNow = known?.outcome === "committed" && !known.readBack ? await readBack(context, known) : news.read;
  return storage.atomically(async (sql) => {
    const draft = await lockedDraft(sql, id);
    const last = draft.latest();
    const committed = last.outcome === "committed";
    const read = (committed && !last.readBack && readNow) || last;
    const effects = committed && sendsAnything(last) ? await withOutbox(sql, id, read.effects) : read.effects;
    const next = { ...last, readBack: read.readBack, reply: reply ?? last.reply, ...progressOf(last.outcome, effects) };
    const due = done?.lease === draft.lease ? done.due : draft.due;
    if (gist(next) !== gist(last)) return appendReceipt(sql, draft, next, { due });
    await updateDraft(sql, id, { due });
    return last;
  });
}

/** A receiver that stays down words its error anew each time, which is no news. */
function gist({ readBack: read, reply, effects }: Receipt): string {
  return canonicalJson([read, reply, effects.map(({ stage, note }) => [stage, note?.split(":")[0]])]);
}

async function withOutbox(sql: Sql, draft: string, effects: readonly ReceiptEffect[]): Promise<ReceiptEffect[]> {
  const outbox = new Map((await outgoingOf(sql, draft)).map((outgoing) => [outgoing.id, outgoing]));
  return effects.map((effect) => {
    const outgoing = outbox.get(effect.id ?? "");
    if (!outgoing) return effect;
    return { ...effect, stage: outgoing.stage, result: outgoing.result ?? undefined, note: outgoing.note ?? undefined };
  });
}

export async function expire(context: Context, sql: Sql, draft: LockedDraft): Promise<Recorded> {
  const waited = await withLog(sql, draft);
  const message = "This request has expired, and nothing was done.";
  return record(context, sql, waited, { outcome: "expired", findings: [], message, changes: waited.work.changes });
}

/** Expires old drafts, and takes up effects that are due. One draft's trouble does not hold up the others. */
export async function sweep(context: Context, stopped: () => boolean): Promise<void> {
  const { sql, world } = context.storage;
  const failures: unknown[] = [];
  for (const id of await dueDrafts(sql, world.name, Date.now())) {
    if (stopped()) break;
    await lookAfter(context, id).catch((error: unknown) => failures.push(error));
  }
  if (failures.length > 0) throw failures[0];
}

async function lookAfter(context: Context, id: string): Promise<void> {
  const found = await draftById(context.storage.sql, id);
  if (found.status === "committed") return void (await settleLater(context, found));
  await underLock(context, id, async (sql, draft) => {
    if (statusOf(draft) !== draft.status) await expire(context, sql, draft);
  });
}
