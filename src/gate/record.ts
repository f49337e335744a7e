// Every decision on a draft ends here: one receipt, and the draft's next state.
import { redact } from "../base/secrets.ts";
import { CALLS, type Changeset, isEffectTable } from "../state/changeset.ts";
import { digest } from "../state/digest.ts";
import type { Rows } from "../state/rows.ts";
import { appendReceipt, type LockedDraft } from "./ledger/chain.ts";
import type { DraftRecord } from "./ledger/drafts.ts";
import { saveGivenRows } from "./ledger/given-rows.ts";
import { deleteSecrets, type LogLine, sealOf, stateOf, type Work, workIn } from "./ledger/log.ts";
import { stageOutgoing } from "./ledger/outbox.ts";
import type { Sql } from "./ledger/sql.ts";
import { afterDecision, type DraftStatus } from "./machine.ts";
import { announce } from "./outbox/announce.ts";
import { progressOf, type Receipt, type ReceiptBody, type ReceiptEffect } from "./receipt.ts";
import { type Context, type Settings, secondsFromNow } from "./settings.ts";

/** A draft, as it stands with its row locked. */
export interface LoadedDraft {
  readonly draft: LockedDraft;
  readonly log: readonly LogLine[];
  readonly work: Work;
}

export interface Conclusion
  extends Pick<ReceiptBody, "outcome" | "findings" | "message" | "reason" | "ruling" | "wouldHave"> {
  readonly changes: Changeset;
  /** The rows that a stopped draft saw. */
  readonly given?: Rows;
}

export interface Recorded {
  readonly draft: DraftRecord;
  readonly receipt: Receipt;
}

/** Names one submission. The same changes, submitted again, have another name. */
export function changesetName(draft: string, decision: number, { calls, reads }: Work): string {
  return digest({ draft, decision, calls, reads });
}

/** Until then, nobody else sends a draft's effects. It leaves time for a look, a send and another look. */
export const leaseEnd = ({ sendSeconds }: Settings) => secondsFromNow(4 * sendSeconds);

/** It commits the transaction that it is in. */
export async function record(
  context: Context,
  sql: Sql,
  { draft, log, work }: LoadedDraft,
  conclusion: Conclusion,
): Promise<Recorded> {
  const { changes, given, ...found } = withoutSecrets(conclusion);
  const { outcome, ruling } = found;
  const decision = draft.decisions + 1;
  // What an observed attempt has run, before the draft was started over, is on no receipt yet.
  const earlier = workIn(log.slice(draft.receipt === null ? 0 : draft.latest().log.entries, draft.dropped)).calls;
  const ran = earlier.flatMap((call) => call.changes).filter(({ table, after }) => table === CALLS && after?.ranAs);
  const committed = outcome === "committed" ? draft.id : undefined;
  const effects = effectsOf([...ran, ...changes], [...earlier, ...work.calls], committed);
  const content: ReceiptBody = {
    format: 1,
    ...draft.request,
    draft: draft.id,
    world: draft.world,
    decision,
    versions: { ...context.versions, agent: draft.agent },
    changeset: ruling && outcome !== "review" ? ruling.changeset : changesetName(draft.id, decision, work),
    log: { from: draft.dropped, ...sealOf(log) },
    ...found,
    ...progressOf(outcome, effects),
  };
  const state = afterDecision(stateOf(draft, log), outcome);
  const next = { ...state, due: dueIn(state.status, context.settings) };
  if (outcome === "committed") await stageOutgoing(sql, draft.id, effects);
  if (outcome !== "review") await deleteSecrets(sql, draft.id, log);
  if (given) await saveGivenRows(sql, draft.id, decision, given);
  if (outcome === "review") {
    const why = [...found.findings.map(({ message }) => message), found.reason ?? []].flat().join(" ");
    await announce(context, sql, draft, { type: "review", message: `It waits for a review. ${why}` });
  }
  const receipt = await appendReceipt(sql, draft, content, next);
  return { draft: { ...draft, ...next, receipt: receipt.sequence }, receipt };
}

/** A receipt can never be edited, and an error that a rule threw may quote a connection string. */
function withoutSecrets(conclusion: Conclusion): Conclusion {
  const { findings, message, reason, ruling } = conclusion;
  return {
    ...conclusion,
    findings: findings.map((finding) => ({ ...finding, message: redact(finding.message) })),
    message: findings.length > 0 || ruling ? redact(message) : message,
    reason: reason && redact(reason),
    ruling: ruling && { ...ruling, reason: ruling.reason && redact(ruling.reason) },
  };
}

function dueIn(status: DraftStatus, settings: Settings): number | null {
  if (status === "committed") return leaseEnd(settings);
  if (status === "open") return secondsFromNow(settings.draftSeconds);
  return status === "review" ? secondsFromNow(settings.reviewSeconds) : null;
}

/** A draft commits at most once, so its id and a place in it make a stable id. */
function effectsOf(changes: Changeset, calls: Work["calls"], committed: string | undefined): ReceiptEffect[] {
  let place = 0;
  return changes.map((change) => {
    // In observe-only mode a wrapped tool has already run, under this id.
    const ranAs = change.table === CALLS && change.after?.ranAs;
    if (typeof ranAs === "string") {
      const result = calls.find(({ number }) => number === change.call)?.result;
      return { change, stage: "accepted", id: ranAs, result };
    }
    if (committed === undefined) return { change, stage: "intended" };
    return isEffectTable(change.table)
      ? { change, stage: "intended", id: `${committed}-${++place}` }
      : { change, stage: "accepted" };
  });
}
