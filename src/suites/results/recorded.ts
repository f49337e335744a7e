import type { Json } from "../../base/json.ts";
import type { Recording } from "../../episode/replay.ts";
import type { Status } from "../../grade/finding.ts";
import type { Usage } from "../../model/usage.ts";

/** A trial as another harness recorded it. */
export interface RecordedTrial extends Recording {
  readonly task: string;
  /** The customer's brief, where the file has it. */
  readonly brief?: string;
  /** The harness's own number for it, which orders the trials of a task. */
  readonly repetition: number;
  /** The harness's own verdict. */
  readonly status: Status;
  readonly usage: readonly Omit<Usage, "model">[];
  readonly ms: number;
}

/** The value in a tool's response. A bare number stays text, as the tool gave it. */
export function resultIn(response: string): Json {
  try {
    return /^\s*[[{]/.test(response) ? JSON.parse(response) : response;
  } catch {
    return response;
  }
}
