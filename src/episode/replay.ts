import type { RequestedCall } from "../actors/agent.ts";
import type { Json } from "../base/json.ts";
import { withoutReasoning } from "../model/reasoning.ts";
import { looksFailed } from "../task/script.ts";
import type { Said, Transcript } from "../task/transcript.ts";
import type { ToolReply } from "../world/call.ts";
import { isOutgoing } from "../world/services.ts";
import { unlessOver } from "./conversation.ts";
import { type EpisodeResult, type EpisodeSetup, heldElsewhere, runEpisode } from "./episode.ts";
import type { PreparedTask } from "./prepare.ts";

export interface RecordedCall extends RequestedCall {
  readonly kind: "call";
  /** The result that the agent was given elsewhere. The transcript keeps it, unless only one of the two calls failed. */
  readonly seen?: Json;
  /** One model call asked for this and for the call before it. */
  readonly batched?: boolean;
}

/** A conversation whose calls have still to be run. */
export interface Recording extends Omit<Transcript, "entries">, Pick<EpisodeSetup, "withoutReplies"> {
  readonly entries: readonly (Said | RecordedCall)[];
  /** Its steps are model calls. Otherwise they are tool calls, as for an agent that runs its own loop. */
  readonly countsModelCalls?: boolean;
  readonly maxSteps?: number;
}

/** Plays a recording as an episode. As in any other, nothing follows a call that ends the conversation. */
export function replayTrial(prepared: PreparedTask, recording: Recording): Promise<EpisodeResult> {
  const { entries, ending, reason, withoutReplies } = recording;
  return runEpisode(prepared, { ...heldElsewhere(recording.maxSteps), withoutReplies }, async (episode) => {
    const { conversation } = episode;
    for (const [place, entry] of entries.entries()) {
      if (recording.countsModelCalls && startsStep(entry, entries[place - 1]))
        await unlessOver(() => conversation.step());
      if (entry.kind === "call" && isOutgoing(entry.tool)) await unlessOver(() => conversation.send(entry));
      else if (conversation.ending) continue;
      else if (entry.kind === "agent") conversation.entries.push({ ...entry, text: withoutReasoning(entry.text) });
      else if (entry.kind !== "call") conversation.entries.push(entry);
      else {
        const at = conversation.entries.length;
        await episode.call([entry]);
        const ours = conversation.entries[at];
        if (ours?.kind !== "call" || entry.seen === undefined || faresOtherwise(entry, ours)) continue;
        conversation.entries[at] = { ...ours, result: entry.seen };
      }
    }
    if (ending === "error") conversation.fail(new Error(reason ?? "No cause was recorded."));
    else conversation.end(ending, reason);
  });
}

function startsStep(entry: Said | RecordedCall, previous?: Said | RecordedCall): boolean {
  if (entry.kind !== "call") return entry.kind === "agent";
  return !entry.batched && !(previous?.kind === "agent" && previous.interim);
}

/** Whether a call failed in its recording and succeeds here, or the other way round. */
export function faresOtherwise({ seen }: RecordedCall, ours: ToolReply): boolean {
  return seen !== undefined && looksFailed({ outcome: "ok", result: seen }) !== looksFailed(ours);
}
