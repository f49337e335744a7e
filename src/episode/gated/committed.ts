import type { Entry, Transcript } from "../../task/transcript.ts";

/** The transcript as the customer and the database met it: dropped calls did nothing, and withheld words were not said. */
export function asCommitted(transcript: Transcript): Transcript {
  if (!transcript.gate) return transcript;
  const entries = transcript.entries.flatMap((entry): Entry | Entry[] => {
    if (entry.kind !== "call") return entry.private ? [] : entry;
    // The reply that a fault withheld would bring the call's success back.
    return entry.dropped
      ? { ...entry, outcome: "refused", changes: [], fault: entry.fault && { ...entry.fault, reply: undefined } }
      : entry;
  });
  return { ...transcript, entries };
}

/** What the gate told the agent, which it may then quote. */
export function gateMessages({ entries }: Transcript): string[] {
  return entries.flatMap((entry) => (entry.kind === "user" && entry.private ? entry.text : []));
}
