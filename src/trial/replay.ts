import type { RequestedCall } from "../actors/agent.ts";
import type { Changeset } from "../state/changeset.ts";
import type { Entry, Said, Transcript } from "../world/transcript.ts";
import { dispatch } from "./dispatch.ts";
import { type Graded, gradeTrial, type Judging } from "./grade.ts";
import { type PreparedTask, withSandbox } from "./prepare.ts";

/** A conversation whose calls have still to be run. */
export interface Recording extends Omit<Transcript, "entries"> {
  readonly entries: readonly (Said | (RequestedCall & { readonly kind: "call" }))[];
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
        const result = await dispatch(prepared.task, sandbox, entry, ++number);
        entries.push({ kind: "call", number, tool: entry.tool, args: entry.args ?? {}, ...result });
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
