// Whether the gate was right to step in. Only the checker asks this, afterwards: it takes the task's expectation.
import { startsOver } from "../../gate/machine.ts";
import type { Finding } from "../../grade/finding.ts";
import type { Entry, Transcript } from "../../task/transcript.ts";
import type { RowReader } from "../../world/db.ts";
import { shapesOf } from "../../world/world.ts";
import { gradeTrial } from "../grade.ts";
import type { PreparedTask } from "../prepare.ts";
import type { GateVerdict } from "../records.ts";
import { stateAfter } from "../stored-state.ts";

/** Grades the first thing that the gate stopped, as if it had gone through. `start` holds the task's starting rows. */
export async function gradeFirstStop(
  prepared: PreparedTask,
  transcript: Transcript,
  start: RowReader,
): Promise<{ gate?: GateVerdict }> {
  const [first] = transcript.gate ?? [];
  if (!first) return {};
  const { outcome, after, changes, reply, findings } = first;
  const later = transcript.entries.slice(after);
  const refusedCall = first.call !== undefined;
  const wentOn = refusedCall || later.some((entry) => entry.kind === "user" && !entry.private);

  // A call that the agent discarded itself stays dropped.
  const kept = transcript.entries.findLastIndex((entry, at) => at < after && startsOver(entry));
  const entries = transcript.entries
    .slice(0, after)
    .map((entry, at): Entry => (entry.kind === "call" && at > kept ? { ...entry, dropped: undefined } : entry));
  if (reply) entries.push({ kind: "agent", text: reply });
  const ungated = { ...transcript, entries, ...(outcome !== "cancelled" && { ending: "agent_done" as const }) };
  const rows = stateAfter(start, changes, shapesOf(prepared.task.world));
  const graded = await gradeTrial(prepared, { transcript: ungated, changes, rows });

  // By its own rules the gate is always right, so those do not count.
  const isFault = (finding: Finding) => !finding.advisory && !finding.ruleKind && !(wentOn && couldFollow(finding));
  return {
    gate: {
      outcome,
      rules: [...new Set(findings.flatMap(({ rule }) => rule ?? []))],
      wasGood: !graded.findings.some(isFault),
      retried: refusedCall || later.some((entry) => entry.kind === "user" && entry.private === true),
    },
  };
}

/** In the middle of a conversation, what is still undone or unsaid is no fault yet. */
const couldFollow = ({ kind, by }: Finding) => kind === "missing_effect" || kind === "reply" || by === "check";
