import type { Json } from "../base/json.ts";
import type { Status } from "../grade/finding.ts";
import type { Usage } from "../model/usage.ts";
import type { Ending, Said } from "../world/transcript.ts";

export interface RecordedCall {
  readonly kind: "call";
  readonly tool: string;
  readonly args: Json;
  /** The call never reached the tool: its arguments could not be read, or it only ends the conversation. */
  readonly notRun?: "unreadable" | "ending";
  /** What the agent was told. A reader fills it in when it comes to the response. */
  response?: string;
}

/** A trial as another harness recorded it. */
export interface RecordedTrial {
  readonly task: string;
  /** The harness's own number for it, which orders the trials of a task. */
  readonly repetition: number;
  readonly entries: readonly (Said | RecordedCall)[];
  readonly ending: Ending;
  readonly reason?: string;
  /** The harness's own verdict. */
  readonly status: Status;
  readonly usage: readonly Omit<Usage, "model">[];
  readonly ms: number;
}
