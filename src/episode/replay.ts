import type { RequestedCall } from "../actors/agent.ts";
import type { Json } from "../base/json.ts";
import type { Changeset } from "../state/changeset.ts";
import { looksFailed } from "../task/script.ts";
import type { Entry, Said, Transcript } from "../task/transcript.ts";
import type { ToolReply } from "../world/call.ts";
import { dispatch } from "./dispatch.ts";
import { type Graded, gradeTrial, type Judging } from "./grade.ts";
import { type PreparedTask, withSandbox } from "./prepare.ts";

export interface RecordedCall extends RequestedCall {
  readonly kind: "call";
  /** The result that the agent was given elsewhere. The transcript keeps it, unless only one of the two calls failed. */
  readonly seen?: Json;
}

/** A conversation whose calls have still to be run. */
export interface Recording extends Omit<Transcript, "entries"> {
  readonly entries: readonly (Said | RecordedCall)[];
}

export interface Replayed {
  readonly transcript: Transcript;
  readonly changes: Changeset;
  readonly graded: Graded;
}

/** Runs a recording's calls on a fresh sandbox, and grades what they leave. No limit applies. */
export function replayTrial(prepared: PreparedTask, recording: Recording, judging?: Judging): Promise<Replayed> {
  return withSandbox(prepared.task, async (sandbox) => {
    const entries: Entry[] = [];
    let number = 0;
    for (const entry of recording.entries) {
      if (entry.kind !== "call") entries.push(entry);
      else {
        const ours = await dispatch(prepared.task, sandbox, entry, ++number);
        const result = entry.seen === undefined || faresOtherwise(entry, ours) ? ours.result : entry.seen;
        entries.push({ kind: "call", number, tool: entry.tool, args: entry.args ?? {}, ...ours, result });
      }
    }
    const transcript = { ...recording, entries };
    const changes = await sandbox.changes();
    return {
      transcript,
      changes,
      graded: await gradeTrial(prepared, { transcript, changes, rows: sandbox.rows }, judging),
    };
  });
}

/** Whether a call failed in its recording and succeeds here, or the other way round. */
export function faresOtherwise({ seen }: RecordedCall, ours: ToolReply): boolean {
  return seen !== undefined && looksFailed({ outcome: "ok", result: seen }) !== looksFailed(ours);
}
