// What follows a decision: the read-back, the outbox, events, and a receipt for each piece of news.

import { timeAllowance } from "../base/deadline.ts";
import { canonicalJson } from "../base/json.ts";
import { isEffectTable } from "../state/changeset.ts";
import { withLog } from "./commit.ts";
import { appendIfLatest, appendReceipt, type LockedDraft, latestReceipt, lockedDraft } from "./ledger/chain.ts";
import { type DraftRecord, draftById, updateDraft } from "./ledger/drafts.ts";
import { type Outgoing, outgoingById, outgoingOf, saveOutgoing, withOutbox } from "./ledger/outbox.ts";
import type { Sql } from "./ledger/sql.ts";
import { announce, publishSoon } from "./outbox/announce.ts";
import { deliver } from "./outbox/deliver.ts";
import { type ReadBack, readBack } from "./read-back.ts";
import { hasArrived, isOutstanding, progressOf, type Receipt, revertedDraft } from "./receipt.ts";
import { leaseEnd, type Recorded, record } from "./record.ts";
import type { Context } from "./settings.ts";

const sendsAnything = ({ effects }: Receipt) => effects.some(({ change }) => isEffectTable(change.table));

/** For whoever has just recorded a decision, and so holds the lease. A failure here does not undo a commit. */
export async function settleNow(context: Context, { draft, receipt }: Recorded): Promise<Receipt> {
  try {
    if (receipt.outcome !== "committed") return receipt;
    // Before the outbox: a receiver may be slow, and the host may well answer it by updating these very rows.
    const read = await readBack(context, receipt);
    if (!sendsAnything(receipt) && !revertedDraft(receipt.key)) {
      const next = { ...receipt, ...read, ...progressOf(receipt.outcome, read.effects) };
      const appended = await context.storage.grouped((sql) => appendIfLatest(sql, draft, next, { due: null }));
      if (appended) return appended;
    }
    return await carryOut(context, draft, receipt, read);
  } catch (error) {
    context.settings.onError(error);
    return receipt;
  } finally {
    publishSoon(context);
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
  return taken ? carryOut(context, { ...draft, lease }, receipt) : receipt;
}

/** Works through the outbox. Once the receivers have taken `waitSeconds`, the caller gets the receipt as it stands. */
async function carryOut(context: Context, draft: DraftRecord, receipt: Receipt, read?: ReadBack): Promise<Receipt> {
  const { settings, background } = context;
  const finish = (due: number | null) => catchUp(context, draft.id, { read, done: { lease: draft.lease, due } });
  const reverted = revertedDraft(receipt.key);
  if (reverted) await closeOutbox(context, reverted, receipt);
  if (!sendsAnything(receipt)) return finish(null);

  // A busy database must not pass for a slow receiver.
  const { timed, spent } = timeAllowance(settings.waitSeconds);
  let reason: string | undefined;
  const revertIfAsked = async () => {
    const asked = reason;
    reason = undefined;
    return asked !== undefined && context.revert(receipt.key, { reason: asked }, "sender");
  };
  const delivery = {
    timed,
    revertFor(why: string) {
      reason = why;
    },
    late(answered: Outgoing) {
      if (!background.closed) background.run(takeLateAnswer(context, answered).then(revertIfAsked));
    },
  };
  const work = (async () => {
    const finished = await finish(await deliver(context, draft, delivery));
    publishSoon(context);
    return (await revertIfAsked()) ? catchUp(context, draft.id, {}) : finished;
  })();
  const inTime = await Promise.race([work, spent]);
  if (inTime) return inTime;
  background.run(work);
  return catchUp(context, draft.id, { read });
}

/**
 * Changes a committed draft's outbox under its lock, records that, and carries on from there. Whoever had the lease
 * loses it. `change` gives the effects that it changed.
 */
export async function amendOutbox(
  context: Context,
  id: string,
  change: (outbox: readonly Outgoing[], draft: DraftRecord, sql: Sql) => Promise<Outgoing[]> | Outgoing[],
): Promise<Receipt> {
  await context.storage.atomically(async (sql) => {
    const draft = await lockedDraft(sql, id);
    const changed = await change(await outgoingOf(sql, id), draft, sql);
    for (const outgoing of changed) await saveOutgoing(sql, outgoing);
    if (changed.length > 0) await updateDraft(sql, id, { lease: draft.lease + 1, due: Date.now() });
  });
  await catchUp(context, id, {});
  return settleLater(context, await draftById(context.storage.sql, id));
}

/** It counts even after a person has given the effect up: the record must say what happened. */
function takeLateAnswer(context: Context, answered: Outgoing): Promise<Receipt> {
  return amendOutbox(context, answered.draft, async (_outbox, _draft, sql) => {
    const { stage, status, tries, ruling } = await outgoingById(sql, answered.id);
    const isOpen =
      status === "unknown" || ((status === "abandoned" || status === "stopped") && hasArrived(answered.stage));
    return stage === "attempted" && isOpen && tries === answered.tries ? [{ ...answered, ruling }] : [];
  });
}

/** Once a revert has committed, nothing more of the first draft's goes out, and its receipt says so. */
async function closeOutbox(context: Context, id: string, revert: Receipt): Promise<void> {
  await catchUp(context, id, { revertedBy: revert.key });
  await amendOutbox(context, id, (outbox) =>
    outbox.filter(isOutstanding).map((left) => ({ ...left, status: "abandoned", stuck: 0 })),
  );
}

interface News extends Pick<Receipt, "reply" | "revertedBy"> {
  /** The holder of the lease has finished, and says when to come back. */
  readonly done?: Pick<DraftRecord, "lease" | "due">;
  readonly read?: ReadBack;
}

/** Brings a decided draft's receipt up to date. It adds to the chain only if there is something new to say. */
export async function catchUp(context: Context, id: string, { done, read: given, ...news }: News): Promise<Receipt> {
  const { storage } = context;
  const seen = given ? undefined : await latestReceipt(storage.sql, await draftById(storage.sql, id));
  const readNow = seen?.outcome === "committed" && !seen.readBack ? await readBack(context, seen) : given;
  return storage.atomically(async (sql) => {
    const draft = await lockedDraft(sql, id);
    const last = draft.latest();
    if (last.erased) return last;
    const committed = last.outcome === "committed";
    const read = (committed && !last.readBack && readNow) || last;
    const effects = committed && sendsAnything(last) ? await withOutbox(sql, id, read.effects) : read.effects;
    const known = { ...last, ...news, readBack: read.readBack };
    const next = { ...known, ...progressOf(last.outcome, effects, known.revertedBy) };
    const due = done?.lease === draft.lease ? done.due : draft.due;
    if (gist(next) !== gist(last)) return appendReceipt(sql, draft, next, { due });
    await updateDraft(sql, id, { due });
    return last;
  });
}

/** A receiver that stays down words its error anew each time, which is no news. */
function gist({ readBack: read, reply, revertedBy, effects }: Receipt): string {
  const progress = effects.map(({ stage, status, ruling, note }) => [stage, status, ruling, note?.split(":")[0]]);
  return canonicalJson([read, reply, revertedBy, progress]);
}

export async function expire(context: Context, sql: Sql, draft: LockedDraft): Promise<Recorded> {
  const waited = await withLog(sql, draft);
  const why = draft.status === "review" ? "Nobody ruled on it in time" : "It was left open";
  await announce(context, sql, draft, { type: "expired", message: `${why}, so it expired with nothing done.` });
  const message = "This request has expired, and nothing was done.";
  return record(context, sql, waited, { outcome: "expired", findings: [], message, changes: waited.work.changes });
}
