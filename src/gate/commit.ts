// The one transaction in which a draft's calls are run once more, checked and committed.

import { refusalOr } from "../db/access.ts";
import type { Finding } from "../grade/finding.ts";
import { CALLS, type Changeset, isEffectTable } from "../state/changeset.ts";
import { isRefusal } from "../world/refusal.ts";
import { CommitLocks, type Learned } from "./commit-locks.ts";
import { Comparison, conflictsIn } from "./conflicts.ts";
import { committedMessage, type Decision, decide, gateFinding, IN_REVIEW, listed, rejection } from "./decide.ts";
import { reasonForReview } from "./gate-tools.ts";
import { type LockedDraft, lockedWithLog } from "./ledger/chain.ts";
import { givenRowsOf, rowsBefore } from "./ledger/given-rows.ts";
import { appendToLog, type LoggedCall, type LogLine, logOf, workIn } from "./ledger/log.ts";
import type { Sql } from "./ledger/sql.ts";
import { isVersion1, tracedCalls, traceFromVersion1 } from "./ledger/traces.ts";
import { changesBy } from "./machine.ts";
import { type Read, recordingReads } from "./reads.ts";
import type { Receipt, Ruling } from "./receipt.ts";
import { type Conclusion, type LoadedDraft, type Recorded, record } from "./record.ts";
import { Replay, type Vetoes } from "./replay.ts";
import { expectationOf } from "./request.ts";
import type { Context } from "./settings.ts";
import { RunAgain, type WorldTransaction } from "./storage/storage.ts";

export interface Approval {
  readonly ruling: Ruling;
  readonly shown: Receipt;
  /** Whether the reviewer has seen these. */
  covers(findings: readonly Finding[]): boolean;
}

/** Checks the draft and records the decision. Rows stay written only if it commits. */
export type Commit = (draft: LoadedDraft, approval?: Approval) => Promise<Recorded>;

/** Runs `work` with a draft's row locked. `work` may be run again, so it must do nothing outside `sql`. */
export async function underLock<Result>(
  context: Context,
  id: string,
  work: (sql: Sql, draft: LockedDraft, commit: Commit, log: readonly LogLine[]) => Promise<Result>,
): Promise<Result> {
  const kept = { context, vetoes: new Map(), learned: { reads: [] } };
  const attempt = (refusal?: string) =>
    context.storage.onWorld(async (on) => {
      const { draft, log } = await lockedWithLog(on.tx.sql, id);
      return work(on.tx.sql, draft, (loaded, approval) => commit({ ...kept, on, approval, refusal }, loaded), log);
    });
  // If the database turned down the commit itself, the rejection needs a transaction of its own.
  return attempt().catch((thrown: unknown) => {
    const error = refusalOr(thrown);
    return isRefusal(error) ? attempt(error.message) : Promise.reject(error);
  });
}

export const loaded = (draft: LockedDraft, log: readonly LogLine[]): LoadedDraft => ({
  draft,
  log,
  work: workIn(log.slice(draft.dropped)),
});

export async function withLog(sql: Sql, draft: LockedDraft): Promise<LoadedDraft> {
  return loaded(draft, await logOf(sql, draft));
}

interface CommitInput {
  readonly context: Context;
  readonly on: WorldTransaction;
  readonly vetoes: Vetoes;
  readonly learned: Learned;
  readonly approval?: Approval;
  /** Why the database turned down the last try. */
  readonly refusal?: string;
}

async function commit(input: CommitInput, submitted: LoadedDraft): Promise<Recorded> {
  const { context, on, approval, refusal } = input;
  const { draft, log, work } = submitted;
  // The agent may have looked things up since. The reviewer ruled on what came before.
  const asRuled: LoadedDraft = { ...submitted, log: log.slice(0, approval?.shown.log.entries) };
  const replay = new Replay(context, on, draft.request, input.vetoes);
  const conclude = async (conclusion: Conclusion, about = asRuled) => {
    if (conclusion.outcome !== "committed") {
      replay.undo();
      await on.requireCurrentSchema();
    }
    if (!(await replay.serials.claim())) throw new RunAgain();
    const { findings, message } = conclusion;
    const said = findings.length > 0 && replay.secrets.json({ findings, message });
    const recorded = await record(context, on.tx.sql, about, { ...conclusion, ...said, ruling: approval?.ruling });
    replay.forget(tracedCalls(log, on));
    return recorded;
  };
  if (refusal !== undefined) {
    const decision = rejection([gateFinding("database", refusal)]);
    return conclude({ ...decision, message: decision.message + alreadyRun(work.changes), changes: work.changes });
  }

  const lines = log.slice(draft.dropped, approval?.shown.log.entries);
  const shown = tracedCalls(lines, on, approval && Date.parse(approval.shown.at));
  const locks = new CommitLocks(on, shown, input.learned);
  const calls: LoggedCall[] = [];
  for (const call of shown) calls.push(await replay.again(call));
  const net = changesBy(calls);
  const changes = [
    ...net.filter(({ table }) => !isEffectTable(table)),
    ...net.filter(({ table }) => isEffectTable(table)),
  ];
  const kept = (all: Changeset) => all.map((change) => replay.secrets.change(change));

  // A result is compared only where the database has told the call something new.
  const compared = calls.map((call, at) =>
    call.trace?.answers === shown[at]?.trace?.answers ? { ...call, changes: kept(call.changes) } : replay.forLog(call),
  );
  const since = Math.min(...shown.map(({ trace }) => trace?.ran[0] ?? Date.now()));
  const asWhole = lines.some(isVersion1);
  const conflicts = shown.flatMap((call, at) =>
    asWhole && call.changes.length > 0
      ? []
      : conflictsIn(asWhole ? replay.forLog(call) : call, compared[at] ?? call, since, on),
  );
  if (asWhole) {
    // Version 1 logged a call without the work of its triggers, which only its receipt has.
    const seen = approval?.shown.effects.map(({ change }) => change) ?? work.changes;
    const trace = traceFromVersion1(work, [], on, approval ? Date.parse(approval.shown.at) : Date.now());
    conflicts.push(...new Comparison(trace, on.tx.started, since, on).changes(kept(seen), kept(changes)));
  }
  if (conflicts.length > 0 && !approval) {
    const what = "Something that you read has changed since, so your changes were dropped.";
    const message = `${what}\n${listed(conflicts)}\nRead it again, and redo what is still needed.${alreadyRun(work.changes)}`;
    return conclude({ outcome: "conflict", findings: conflicts, message, changes: work.changes });
  }

  const entries = log.map(({ entry }) => entry);
  const { actor, facts } = draft.request;
  const submission = {
    world: on.world,
    changes,
    calls,
    actor,
    facts,
    log: entries,
    expected: expectationOf(draft.request, on.world),
  };
  // What a person was asked about is theirs to decide, whichever mode this gate is in.
  const observing = context.settings.observeOnly && !approval;
  let reads: Read[];
  let decision: Decision;
  let passes: boolean;
  do {
    reads = [];
    decision = await decide({ ...submission, rows: recordingReads(on.rows, on.world.tables, reads) });
    on.tx.requireAlive();
    for (const { dependency, answer } of reads) replay.secrets.learn(answer, dependency.table);
    const approved = decision.outcome === "review" && approval?.covers(replay.secrets.json(decision.findings));
    passes = conflicts.length === 0 && (decision.outcome === "committed" || approved === true);
  } while ((passes || observing) && !(await locks.hold(calls, changes, reads)));

  const found = { findings: decision.findings, changes: kept(changes), reason: reasonForReview(entries) };
  const committed = { ...found, outcome: "committed", message: committedMessage(changes) } as const;
  if (passes) return conclude(committed);

  const queries = [...calls.flatMap(({ trace }) => trace?.reads ?? []), ...reads.map(({ dependency }) => dependency)];
  const rows = rowsBefore(await givenRowsOf(on.world, queries, changes, on.rows), changes, on.world);
  const given = Object.fromEntries(
    Object.entries(rows).map(([table, all]) => [table, all.map((row) => replay.secrets.row(table, row))]),
  );
  if (observing && decision.outcome !== "committed")
    return conclude({ ...committed, wouldHave: decision.outcome, given });
  if (conflicts.length === 0 || decision.outcome === "rejected") return conclude({ ...decision, ...found, given });

  // An approval must not be lost to a conflict: the reviewer is shown what the calls do now.
  replay.undo();
  const logged = calls.map((call) => replay.forLog(call));
  const added = await appendToLog(on.tx.sql, draft, logged, true);
  const findings = [...conflicts.map((finding) => ({ ...finding, review: true as const })), ...decision.findings];
  const again = loaded({ ...draft, entries: log.length + added.length, dropped: log.length }, [...log, ...added]);
  return conclude({ ...found, outcome: "review", message: IN_REVIEW, findings, given }, again);
}

function alreadyRun(changes: Changeset): string {
  const tools = changes.flatMap(({ table, after }) => (table === CALLS && after?.ranAs ? String(after.tool) : []));
  return tools.length > 0 ? ` Your calls of ${tools.join(", ")} have run all the same, so do not repeat them.` : "";
}
