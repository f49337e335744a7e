import { EndstateError, messageOf } from "../../base/errors.ts";
import { factsOf } from "../../episode/facts.ts";
import type { PreparedTask } from "../../episode/prepare.ts";
import type { TranscriptRecord, VerdictRecord } from "../../episode/records.ts";
import { faresOtherwise, replayTrial } from "../../episode/replay.ts";
import type { Attempt } from "../../episode/trial.ts";
import type { Status, Verdict } from "../../grade/finding.ts";
import type { Changeset } from "../../state/changeset.ts";
import { looksFailed } from "../../task/script.ts";
import type { Task } from "../../task/task.ts";
import { callsOf, type Transcript } from "../../task/transcript.ts";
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

export interface Reenacted {
  readonly transcript: TranscriptRecord;
  readonly verdict: VerdictRecord;
}

interface Outcome {
  readonly transcript: Transcript;
  readonly changes: Changeset;
  readonly verdict: Verdict;
}

/** Turns another harness's trial into the records of one of ours, by replaying its calls. */
export async function reenact(prepared: PreparedTask, recorded: RecordedTrial, id: Attempt): Promise<Reenacted> {
  const { transcript, changes, verdict } = await outcomeOf(prepared, recorded);
  const facts = factsOf(transcript, changes, recorded.ms);
  return {
    transcript: { ...id, ...transcript, changes },
    verdict: { ...id, ...verdict, facts, notes: { recorded: recorded.status } },
  };
}

async function outcomeOf(prepared: PreparedTask, { entries, ending, reason }: RecordedTrial): Promise<Outcome> {
  const unscored = (error = "No cause was recorded."): Verdict => ({ status: "error", findings: [], error });
  try {
    const { transcript, changes, graded } = await replayTrial(prepared, { entries, ending, ...(reason && { reason }) });
    const { state: _state, ...verdict } = graded;
    return { transcript, changes, verdict: ending === "error" ? unscored(reason) : verdict };
  } catch (error) {
    if (error instanceof EndstateError) throw error;
    const broke = `The replay broke: ${messageOf(error)}`;
    return { transcript: { entries: [], ending: "error", reason: broke }, changes: [], verdict: unscored(broke) };
  }
}

/** The likeliest cause of a verdict that is not the recorded one. */
export function whyDifferent(task: Task, recorded: RecordedTrial, { transcript, verdict }: Reenacted): string {
  if (verdict.error) return verdict.error;
  if (recorded.brief !== undefined && recorded.brief !== task.user.brief) {
    return "The file holds another version of this task than the suite does.";
  }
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
