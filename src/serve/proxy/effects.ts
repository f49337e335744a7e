import type { Episode } from "../../episode/episode.ts";
import { bindingFindings, type Finding } from "../../grade/finding.ts";
import { digest } from "../../state/digest.ts";
import { isAdvice, type Task } from "../../task/task.ts";

/** One of the servers that a session asked for. */
export interface Started {
  readonly name: string;
  /** Handed back with the effects, for the client's own judge. */
  readonly rubrics: unknown;
  readonly episode: Episode;
}

/** The client only compares the two hashes. For a task that has no official hash, they agree when it passes. */
export async function effectsOf({ rubrics, episode }: Started): Promise<object> {
  const { prepared } = episode;
  // The client may ask and then carry on, so this does not finish the episode.
  const { verdict, state, changes, failure } = await episode.grade();
  const { status, findings } = verdict;
  if (status === "error") throw failure;
  const golden = prepared.solved?.hash ?? digest(prepared.task.id);
  return {
    result_db_hash: state?.hash ?? (status === "pass" ? golden : digest(changes)),
    golden_db_hash: golden,
    diff: bindingFindings(findings).map((finding) => asDifference(finding, prepared.task)),
    rubrics_yesno: rubrics ?? undefined,
    // The client checks the replies of a benchmark's task itself.
    unchecked: isAdvice(prepared.task, "reply") ? undefined : verdict.unchecked,
  };
}

const DIFFERENCES: Readonly<Partial<Record<Finding["kind"], string>>> = {
  missing_effect: "missing in result (present in golden)",
  extra_effect: "present in result (missing in golden)",
};

function asDifference({ kind, table = "", key, field, actual, expected, message }: Finding, { origin }: Task) {
  const row = `${origin?.tableName?.(table) ?? table}${key === undefined ? "" : `[${key}]`}`;
  const path = field === undefined ? row : `${row}.${field}`;
  return { path, type: DIFFERENCES[kind] ?? "value mismatch", result: actual, golden: expected, message };
}
