// The one transaction in which a draft is checked and written.
import { CALLS, type Changeset, isEffectTable } from "../state/changeset.ts";
import type { Rows } from "../state/rows.ts";
import { isRefusal } from "../world/refusal.ts";
import { committedMessage, type Decision, decide, gateFinding, listed, rejection } from "./decide.ts";
import { reasonForReview } from "./gate-tools.ts";
import { type LockedDraft, lockedDraft } from "./ledger/chain.ts";
import { before, givenRowsOf, saveGivenRows } from "./ledger/given-rows.ts";
import { logOf, workIn } from "./ledger/log.ts";
import type { Sql } from "./ledger/sql.ts";
import { type Read, recordingReads, staleReads } from "./reads.ts";
import type { Ruling } from "./receipt.ts";
import { type Conclusion, type LoadedDraft, type Recorded, record } from "./record.ts";
import { expectationOf } from "./request.ts";
import type { Context } from "./settings.ts";
import type { Locked } from "./storage/storage.ts";

export interface Approval {
  readonly ruling: Ruling;
  /** Whether this is still what the reviewer was shown. */
  covers(changes: Changeset, decision: Decision): boolean;
}

/** Checks the case and records the decision. Rows stay written only if it commits. */
export type Commit = (draft: LoadedDraft, approval?: Approval) => Promise<Recorded>;

/** Runs `work` on a draft under the gate's lock. `work` may be run again, so it must do nothing outside `sql`. */
export async function underLock<Result>(
  context: Context,
  id: string,
  work: (sql: Sql, draft: LockedDraft, commit: Commit) => Promise<Result>,
): Promise<Result> {
  const attempt = (refusal?: string) =>
    context.storage.exclusively(async (locked) =>
      work(locked.sql, await lockedDraft(locked.sql, id), (draft, approval) =>
        commit({ context, locked, approval, refusal }, draft),
      ),
    );
  // If the database ended the whole transaction, the rejection needs one of its own.
  return attempt().catch((error: unknown) => (isRefusal(error) ? attempt(error.message) : Promise.reject(error)));
}

export async function withLog(sql: Sql, draft: LockedDraft): Promise<LoadedDraft> {
  const log = await logOf(sql, draft);
  return { draft, log, work: workIn(log.slice(draft.dropped)) };
}

interface CommitInput {
  readonly context: Context;
  readonly locked: Locked;
  readonly approval?: Approval;
  /** Why the database turned down the last attempt. */
  readonly refusal?: string;
}

async function commit(input: CommitInput, draft: LoadedDraft): Promise<Recorded> {
  const { context, locked, approval } = input;
  const { given, ...conclusion } = await conclude(input, draft);
  const recorded = await record(context, locked.sql, draft, { ...conclusion, ruling: approval?.ruling });
  if (given) await saveGivenRows(locked.sql, recorded.receipt, given);
  return recorded;
}

async function conclude(input: CommitInput, { draft, log, work }: LoadedDraft): Promise<Conclusion & { given?: Rows }> {
  const { context, locked, approval } = input;
  const { world } = context.storage;
  const stale = await staleReads(work.reads, locked.rows);
  if (stale.length > 0) {
    const what = "Something that you read has changed since, so your changes were dropped.";
    const message = `${what}\n${listed(stale)}\nRead it again, and redo what is still needed.${alreadyRun(work.changes)}`;
    return { outcome: "conflict", findings: stale, message, changes: work.changes };
  }

  const ruleReads: Read[] = [];
  const look = () => givenRowsOf(world, [...work.reads, ...ruleReads], locked.rows);
  const refused = async (why: string) => {
    const decision = rejection([gateFinding("database", why)]);
    const message = decision.message + alreadyRun(work.changes);
    return { ...decision, message, changes: work.changes, given: await look() };
  };
  if (input.refusal !== undefined) return refused(input.refusal);
  // A refusal leaves this transaction, which takes back whatever had been written.
  const rowsIn = (all: Changeset) => all.filter((change) => !isEffectTable(change.table));
  const steps = work.calls.flatMap((call) => call.steps ?? call.changes);
  const written = await locked.apply(rowsIn(work.changes), rowsIn(steps));
  const changes = [...written, ...work.changes.filter(({ table }) => isEffectTable(table))];

  const entries = log.map(({ entry }) => entry);
  const reason = reasonForReview(entries);
  const { request } = draft;
  const decision = await decide({
    world,
    changes,
    calls: work.calls,
    rows: recordingReads(locked.rows, ruleReads),
    actor: request.actor,
    facts: request.facts,
    expected: expectationOf(request, world),
    log: entries,
  });
  const { outcome, findings } = decision;
  const committed = { outcome: "committed", findings, message: committedMessage(changes), changes, reason } as const;
  if (outcome === "committed") return committed;
  if (outcome === "review" && approval?.covers(changes, decision)) return committed;

  // What a person was asked about is theirs to decide, whichever mode this gate is in.
  if (context.settings.observeOnly && !approval) {
    return { ...committed, wouldHave: outcome, given: before(await look(), changes, world) };
  }
  const doomed = await locked.undo(outcome === "review");
  return doomed ? refused(doomed) : { ...decision, changes, reason, given: await look() };
}

function alreadyRun(changes: Changeset): string {
  const tools = changes.flatMap(({ table, after }) => (table === CALLS && after?.ranAs ? String(after.tool) : []));
  return tools.length > 0 ? ` Your calls of ${tools.join(", ")} have run all the same, so do not repeat them.` : "";
}
