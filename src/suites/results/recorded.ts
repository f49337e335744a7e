import type { Locate } from "../../base/files/document.ts";
import { type Json, jsonIn } from "../../base/json.ts";
import type { RecordedCall, Recording } from "../../episode/replay.ts";
import type { Status } from "../../grade/finding.ts";
import type { Usage } from "../../model/usage.ts";
import type { Said } from "../../task/transcript.ts";

/** What a result file says about a trial's task. */
interface Embedded {
  readonly format: string;
  readonly world?: string;
  /** As the harness wrote it. Null for a trial that crashed before it was written. */
  readonly task?: Json;
  /** The part of it that decides a verdict, where each trial holds a copy. */
  readonly checks?: Json;
}

/** A trial as another harness recorded it. */
export interface RecordedTrial extends Recording {
  readonly task: string;
  readonly embedded?: Embedded;
  /** The model, where the file names it. */
  readonly agent?: string;
  /** The harness's own number for it, which orders the trials of a task. */
  readonly repetition: number;
  /** The harness's own verdict. */
  readonly status: Status;
  readonly usage: readonly Omit<Usage, "model">[];
  readonly ms: number;
}

export interface FoundTrial {
  readonly trial: RecordedTrial;
  readonly locate: Locate;
}

/** What is known of a trial before its suite is opened. */
export type TrialHeading = Pick<RecordedTrial, "task" | "embedded" | "agent" | "repetition"> &
  Pick<FoundTrial, "locate">;

/** The value in a tool's response. A bare number stays text, as the tool gave it. */
export function resultIn(response: string): Json {
  return /^\s*[[{]/.test(response) ? ((jsonIn(response) as Json | undefined) ?? response) : response;
}

/** The entries of one message of the agent's. */
export function agentMessage(text: string | null | undefined, calls: RecordedCall[]): (Said | RecordedCall)[] {
  return text ? [{ kind: "agent", text, ...(calls.length > 0 && { interim: true }) }, ...calls] : calls;
}
