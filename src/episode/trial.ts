import type { AgentSource } from "../actors/agent.ts";
import { Outage } from "../base/errors.ts";
import type { CallScope, Usage } from "../model/usage.ts";
import type { Limits, Task } from "../task/task.ts";
import type { Called } from "../task/transcript.ts";
import type { Sandbox } from "../world/backend.ts";
import { askConfidence } from "./conditions/confidence.ts";
import { type Episode, type EpisodeResult, type EpisodeSetup, runEpisode } from "./episode.ts";
import { factsOf } from "./facts.ts";
import type { PreparedTask } from "./prepare.ts";
import { BASELINE, type TranscriptRecord, type TrialId, type UsageRecord, type VerdictRecord } from "./records.ts";
import type { Converse, UnguardedAgent } from "./unguarded.ts";

/** What all the trials of a run have in common. */
export interface TrialSetup extends EpisodeSetup {
  readonly agent: AgentSource;
  readonly limits: Partial<Limits>;
  /** Asks the agent after each baseline trial how sure it is. */
  readonly asksConfidence?: boolean;
  readonly unguarded?: UnguardedAgent;
}

/** One try at a trial. */
export interface Attempt extends TrialId {
  readonly attempt: number;
}

export interface AttemptControl {
  /** Abandons the attempt, which then throws the signal's reason. */
  readonly signal: AbortSignal;
  /** The ids of the tasks whose trials will start next, if that is known. */
  upcoming?(): readonly string[];
  recordUsage(usage: UsageRecord): void;
  readonly reserve?: CallScope["reserve"];
  onCall?(call: Called, ms: number): void;
  /** Takes what an attempt wrote though it throws. A worker may send that later, and with a verdict. */
  keep?(records: AttemptRecords): void;
  /** Takes a verdict in place of the one that the attempt gave. */
  amend?(verdict: VerdictRecord): void;
}

export interface AttemptRecords {
  readonly transcript: TranscriptRecord;
  readonly verdict: VerdictRecord;
}

export interface AttemptResult extends AttemptRecords {
  /** An outage cut the conversation short before the agent did anything wrong, so another attempt gives it no second chance. */
  readonly retry: boolean;
  /** What the app printed, if the trial did not pass. */
  readonly log?: string;
}

/** One episode of a run, as its records. Only an EndstateError, which stops the run, or an abort is thrown. */
export async function attemptTrial(
  prepared: PreparedTask,
  id: Attempt,
  setup: TrialSetup,
  control: AttemptControl,
  upcoming?: () => readonly Task[],
): Promise<AttemptResult> {
  const started = performance.now();
  let userStoppedEarly = false;
  let confidence: number | undefined;
  let onLateWrite: Sandbox["onLateWrite"];
  const drive = (converse: Converse) => async (episode: Episode) => {
    onLateWrite = episode.sandbox.onLateWrite;
    const { agent, conversation, scope } = episode;
    await converse(episode);
    userStoppedEarly = conversation.userStoppedEarly;
    if (agent && setup.asksConfidence && id.condition === BASELINE && conversation.ending !== "error") {
      confidence = await askConfidence(agent, scope);
    }
  };
  const recordUsage = (usage: Usage) => control.recordUsage({ ...id, ...usage });
  const onUnscored = (left: EpisodeResult) => {
    if (left.changes.length > 0) control.keep?.(recordsOf(id, left, performance.now() - started));
  };
  const attempt = (converse: Converse) =>
    runEpisode(prepared, setup, drive(converse), { ...id, ...control, upcoming, recordUsage, onUnscored });
  const result = await (setup.unguarded?.watch(attempt) ?? attempt((episode) => episode.converse()));
  const { transcript, verdict } = recordsOf(id, result, performance.now() - started);
  const noted = { ...verdict, ...(confidence !== undefined && { notes: { confidence } }) };
  const { amend } = control;
  if (amend) {
    onLateWrite?.((late) => {
      // An error has no score to doubt, and may have been followed by another attempt.
      if (noted.status !== "error") amend({ ...noted, unchecked: [...(noted.unchecked ?? []), late] });
    });
  }
  return {
    transcript: { ...transcript, ...(userStoppedEarly ? { userStoppedEarly } : {}) },
    verdict: noted,
    retry: result.failure instanceof Outage && transcript.ending === "error",
    ...(result.log && verdict.status !== "pass" && { log: result.log }),
  };
}

export function recordsOf(id: Attempt, { transcript, changes, verdict }: EpisodeResult, ms: number): AttemptRecords {
  return {
    transcript: { ...id, ...transcript, changes },
    verdict: { ...id, ...verdict, facts: factsOf(transcript, changes, ms) },
  };
}
