import { cached } from "../../base/maps.ts";
import { type TranscriptRecord, trialKey } from "../../episode/records.ts";
import type { TaskRecord } from "../../run/format.ts";
import type { Run } from "../../run/read.ts";

/** The first passes of these tasks in an earlier run, by task. A task that has been edited since has none. */
export async function earlierPasses(
  earlier: Run,
  tasks: readonly TaskRecord[],
  { condition, most }: { condition: string; most: number },
): Promise<Map<string, TranscriptRecord[]>> {
  const contentOf = ({ id, digest, ownDigest = digest }: TaskRecord) => `${id}\0${ownDigest}`;
  const contents = new Set(tasks.map(contentOf));
  const trials = new Map<string, number[]>();
  for (const task of earlier.suite.tasks) if (contents.has(contentOf(task))) trials.set(task.id, []);
  const passes = new Map<string, TranscriptRecord[]>();
  if (trials.size === 0) return passes;

  for await (const verdict of earlier.verdicts()) {
    if (verdict.status === "pass" && verdict.condition === condition) trials.get(verdict.task)?.push(verdict.trial);
  }
  const first = (numbers: number[]) => numbers.sort((a, b) => a - b).slice(0, most);
  const wanted = new Set(
    [...trials].flatMap(([task, all]) => first(all).map((trial) => trialKey({ task, condition, trial }))),
  );
  if (wanted.size === 0) return passes;
  for await (const transcript of earlier.transcripts()) {
    if (wanted.delete(trialKey(transcript))) cached(passes, transcript.task, () => []).push(transcript);
    if (wanted.size === 0) break;
  }
  return passes;
}
