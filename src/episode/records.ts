import type { JsonObject } from "../base/json.ts";
import type { Verdict } from "../grade/finding.ts";
import type { Usage } from "../model/usage.ts";
import type { Changeset } from "../state/changeset.ts";
import type { Ending, GateStop, Transcript } from "../task/transcript.ts";

/** The condition of an ordinary trial. Reliability profiles add others. */
export const BASELINE = "baseline";
/** The conditions that a profile sets beside the baseline. */
export const PERTURBATIONS = ["faults", "structure", "paraphrase"] as const;

/** A trial's identity. Each counts once. */
export interface TrialId {
  readonly task: string;
  readonly condition: string;
  /** From 1. */
  readonly trial: number;
}

export function trialKey({ task, condition, trial }: TrialId): string {
  return `${condition}\0${trial}\0${task}`;
}

/** What the agent did: a line of transcripts.jsonl. */
export interface TranscriptRecord extends TrialId, Transcript {
  /** From 1. A trial is attempted again only after an error. */
  readonly attempt: number;
  /** The net effect of the trial. */
  readonly changes: Changeset;
  /** The user said something and stopped in one message. The agent was still given its turn. */
  readonly userStoppedEarly?: boolean;
}

/** What reports need to know of a trial without reading its transcript. */
export interface TrialFacts {
  readonly ending: Ending;
  /** It finished by itself, made a write, and its last call did not fail. */
  readonly endedClean: boolean;
  /** The names of the tools that were called, in order. */
  readonly actions: readonly string[];
  readonly failedCalls: number;
  /** The kinds of the faults that were injected, in order. */
  readonly faults?: readonly string[];
  readonly changedRows: number;
  readonly handedOver: boolean;
  readonly turns: number;
  readonly ms: number;
}

/** The first time that the gate stepped in, as the checker sees it. */
export interface GateVerdict {
  readonly outcome: GateStop["outcome"];
  /** The rules, or the kinds of claim, that objected. */
  readonly rules: readonly string[];
  /** What it stopped met the task's own checks. */
  readonly wasGood: boolean;
  /** The agent was told of a rejection, and tried again. */
  readonly retried: boolean;
}

/** What the checker found: a line of verdicts.jsonl. A later line for a trial supersedes an earlier one. */
export interface VerdictRecord extends TrialId, Verdict {
  /** The attempt, and so the transcript, that this is about. */
  readonly attempt: number;
  readonly facts: TrialFacts;
  readonly gate?: GateVerdict;
  /** The app's log, as a path within the run folder. */
  readonly log?: string;
  /** Set on a line that supersedes the trial's own. */
  readonly source?: "regrade" | "ruling";
  /** Who overruled the checker, why and when. */
  readonly ruling?: { readonly by: string; readonly reason: string; readonly at: string };
  /** Further measurements by name, such as the agent's confidence or a verdict recorded elsewhere. */
  readonly notes?: JsonObject;
}

/** One model call: a line of usage.jsonl, written when the call is answered, so abandoned attempts count too. */
export interface UsageRecord extends TrialId, Usage {
  readonly attempt: number;
}
