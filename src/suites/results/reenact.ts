import type { PreparedTask } from "../../episode/prepare.ts";
import { faresOtherwise, replayTrial } from "../../episode/replay.ts";
import { type Attempt, type AttemptRecords, recordsOf } from "../../episode/trial.ts";
import type { Status } from "../../grade/finding.ts";
import { looksFailed } from "../../task/script.ts";
import { callsOf } from "../../task/transcript.ts";
import type { RecordedTrial } from "./recorded.ts";

/** A trial on which our verdict is not the one that another harness recorded. */
export interface Disagreement {
  readonly task: string;
  readonly trial: number;
  readonly recorded: Status;
  readonly status: Status;
  /** The likeliest cause. */
  readonly message: string;
}

/** Turns another harness's trial into the records of one of ours, by replaying its calls. */
export async function reenact(
  prepared: PreparedTask,
  recorded: RecordedTrial,
  id: Attempt,
  maxSteps?: number,
): Promise<AttemptRecords> {
  const replayed = await replayTrial(prepared, { ...recorded, countsModelCalls: true, maxSteps });
  const { transcript, verdict } = recordsOf(id, replayed, recorded.ms);
  return { transcript, verdict: { ...verdict, notes: { recorded: recorded.status } } };
}

/** The likeliest cause of a verdict that is not the recorded one. */
export function whyDifferent(recorded: RecordedTrial, { transcript, verdict }: AttemptRecords): string {
  if (verdict.error) return verdict.error;
  const theirs = recorded.entries.filter((entry) => entry.kind === "call");
  const departed = callsOf(transcript).find((call, at) => theirs[at] && faresOtherwise(theirs[at], call));
  if (departed) {
    const { number, tool } = departed;
    return `Call ${number}, ${tool}, ${looksFailed(departed) ? "fails" : "succeeds"} here but did not there.`;
  }
  const finding = verdict.findings.find(({ advisory }) => !advisory);
  if (finding) return finding.message;
  return verdict.stateOnly
    ? "The state is right. The task also has rubrics, which an import does not judge."
    : "The recorded calls leave the state that the suite expects.";
}
