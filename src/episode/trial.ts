import type { Judge } from "../actors/judge.ts";
import { EndstateError, messageOf, Outage } from "../base/errors.ts";
import type { Verdict } from "../grade/finding.ts";
import type { CallScope, Usage } from "../model/usage.ts";
import { openSandbox } from "../sandbox/memory.ts";
import type { Changeset } from "../state/changeset.ts";
import type { Limits } from "../task/task.ts";
import type { Called, Transcript } from "../task/transcript.ts";
import type { Sandbox } from "../world/backend.ts";
import { limitsFor } from "./briefing.ts";
import { askConfidence } from "./conditions/confidence.ts";
import { type ConditionSetup, underCondition } from "./conditions/index.ts";
import { Conversation } from "./conversation.ts";
import { converse, type McpHost } from "./converse.ts";
import { factsOf } from "./facts.ts";
import { DraftSandbox } from "./gated/draft.ts";
import { inHindsight } from "./gated/hindsight.ts";
import { GateHost } from "./gated/host.ts";
import { gradeTrial } from "./grade.ts";
import type { PreparedTask } from "./prepare.ts";
import { BASELINE, type TranscriptRecord, type TrialId, type UsageRecord, type VerdictRecord } from "./records.ts";

/** What all the trials of a run have in common. */
export interface TrialSetup extends ConditionSetup {
  readonly judge?: Judge;
  readonly seed: number;
  readonly limits: Partial<Limits>;
  readonly mcpHost?: McpHost;
  /** Asks the agent after each baseline trial how sure it is. */
  readonly asksConfidence?: boolean;
  /** The agent works on a draft, behind the commit gate. */
  readonly gate?: boolean;
}

export interface Attempt extends TrialId {
  readonly attempt: number;
}

export interface AttemptControl {
  /** Abandons the attempt, which then throws the signal's reason. */
  readonly signal: AbortSignal;
  recordUsage(usage: UsageRecord): void;
  readonly reserve?: CallScope["reserve"];
  onCall?(call: Called, ms: number): void;
}

export interface AttemptResult {
  readonly transcript: TranscriptRecord;
  readonly verdict: VerdictRecord;
  /** An outage cut the conversation short, so another attempt is no second roll. */
  readonly retry: boolean;
}

/** One conversation on a fresh sandbox, graded. Only an EndstateError, which stops the run, or an abort is thrown. */
export async function attemptTrial(
  prepared: PreparedTask,
  id: Attempt,
  setup: TrialSetup,
  control: AttemptControl,
): Promise<AttemptResult> {
  const { task } = prepared;
  const { signal } = control;
  const recordUsage = (usage: Usage) => control.recordUsage({ ...id, ...usage });
  const started = performance.now();
  let sandbox: Sandbox | undefined;
  let conversation: Conversation | undefined;
  let host: GateHost | undefined;
  let changes: Changeset | undefined;
  let confidence: number | undefined;

  const result = (transcript: Transcript, verdict: Verdict, retry = false): AttemptResult => {
    const facts = factsOf(transcript, changes ?? [], performance.now() - started);
    const stoppedEarly = conversation?.userStoppedEarly && { userStoppedEarly: true };
    return {
      transcript: { ...id, ...transcript, changes: changes ?? [], ...stoppedEarly },
      verdict: { ...id, ...verdict, facts, ...(confidence !== undefined && { notes: { confidence } }) },
      retry,
    };
  };
  const abandon = () => conversation?.fail(signal.reason);
  signal.addEventListener("abort", abandon);

  try {
    sandbox = await openSandbox(task);
    const draft = setup.gate ? new DraftSandbox(task.world, sandbox, () => openSandbox(task)) : undefined;
    sandbox = draft ?? sandbox;
    signal.throwIfAborted();
    const lastFault = () => conversation?.entries.findLast((entry) => entry.kind === "call")?.fault;
    const identity = { task, condition: id.condition, trial: id.trial, seed: setup.seed, lastFault };
    conversation = new Conversation({
      ...underCondition(identity, sandbox, setup),
      user: setup.user.seat(identity),
      limits: limitsFor(task, setup.limits),
      recordUsage,
      reserve: control.reserve,
      onCall: control.onCall,
    });
    const agent = setup.agent.seat(identity);
    const canMend = setup.agent.info.kind !== "script";
    // A script uses the customer's facts without asking for them.
    const told = canMend ? [] : Object.values(task.user.knows);
    host =
      draft &&
      new GateHost({ world: task.world, draft, conversation, canMend, told, doneMarker: task.protocol.doneMarker });
    try {
      await converse(conversation, host?.seat(agent) ?? agent, {
        databaseUrl: sandbox.databaseUrl,
        mcpHost: setup.mcpHost,
      });
    } finally {
      // Before the diff, so that a process of the agent's cannot write after it.
      await agent.close?.();
    }
    if (conversation.ending === "error") throw conversation.failure;

    await host?.finish();
    changes = await sandbox.changes();
    const transcript = (host ?? conversation).transcript();
    const scope = { ...scopeOffTheClock(signal, recordUsage), reserve: control.reserve };
    if (setup.asksConfidence && id.condition === BASELINE) confidence = await askConfidence(agent, scope);
    const judging = setup.judge && { judge: setup.judge, scope };
    const { state: _state, ...verdict } = await gradeTrial(
      prepared,
      { transcript, changes, rows: sandbox.rows },
      judging,
    );
    if (!draft || !transcript.gate?.length) return result(transcript, verdict);
    await draft.rewind();
    return result(transcript, { ...verdict, ...(await inHindsight(prepared, transcript, draft.rows)) });
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof EndstateError) throw error;
    // Without its changes a transcript cannot be graded, now or in a regrade.
    const cutShort = {
      entries: [...(conversation?.entries ?? [])],
      ending: "error",
      reason: messageOf(error),
    } as const;
    const transcript = conversation && changes ? (host ?? conversation).transcript() : cutShort;
    const retry = error instanceof Outage && transcript.ending === "error";
    return result(transcript, { status: "error", findings: [], error: messageOf(error) }, retry);
  } finally {
    signal.removeEventListener("abort", abandon);
    // A verdict must not be lost to a failed clean-up. The backend removes what is left when it closes.
    await sandbox?.close().catch(() => {});
  }
}

/** For model calls made after the conversation, when the agent's clock no longer runs. */
export function scopeOffTheClock(signal: AbortSignal, recordUsage: CallScope["recordUsage"]): CallScope {
  return { signal, recordUsage, pauseClock: () => () => {}, refundTime: () => {} };
}
