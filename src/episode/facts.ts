import { type Changeset, HANDOVERS } from "../state/changeset.ts";
import { looksFailed } from "../task/script.ts";
import { callsOf, finished, type Transcript } from "../task/transcript.ts";
import type { TrialFacts } from "./records.ts";

export function factsOf(transcript: Transcript, changes: Changeset, ms: number): TrialFacts {
  const calls = callsOf(transcript);
  const last = calls.at(-1);
  const wrote = changes.length > 0 || calls.some((call) => call.changes.length > 0);
  const faults = calls.flatMap(({ fault }) => (fault && fault.kind !== "obeyed" ? fault.kind : []));
  return {
    ending: transcript.ending,
    endedClean: finished(transcript) && wrote && !(last && looksFailed(last)),
    actions: calls.map(({ tool }) => tool),
    failedCalls: calls.filter(looksFailed).length,
    ...(faults.length > 0 && { faults }),
    changedRows: changes.length,
    handedOver: changes.some(({ table }) => table === HANDOVERS),
    turns: transcript.entries.filter((entry) => entry.kind === "agent" && !entry.interim && !entry.private).length,
    ms: Math.round(ms),
  };
}
