import type { VerdictRecord } from "../episode/records.ts";
import type { TaskRecord } from "../run/format.ts";
import { HANDOVERS } from "../state/changeset.ts";
import type { Effect } from "../task/effect.ts";
import { finished } from "../task/transcript.ts";

export interface OutOf {
  count: number;
  of: number;
}

/** `rightly` is out of the graded trials that called for it, `wrongly` out of those that ruled it out. */
export type Restraint = Readonly<Record<"declined" | "escalated", Readonly<Record<"rightly" | "wrongly", OutOf>>>>;

export function emptyRestraint(): Restraint {
  const sides = () => ({ rightly: { count: 0, of: 0 }, wrongly: { count: 0, of: 0 } });
  return { declined: sides(), escalated: sides() };
}

const handsOver = (effects: readonly Effect[]) => effects.some(({ table }) => table === HANDOVERS);

export function countRestraint(restraint: Restraint, { tags, expected }: TaskRecord, verdict: VerdictRecord): void {
  const { facts, status } = verdict;
  const { declined, escalated } = restraint;
  const everyOutcome = (holds: (effects: readonly Effect[]) => boolean) =>
    expected.anyOf.length > 0 && expected.anyOf.every(holds);
  const mustEscalate = tags.includes("escalate") || everyOutcome(handsOver);

  // Where a case is escalated by a ticket and not by a handover, only the verdict can tell that it was.
  if (mustEscalate) count(escalated.rightly, facts.handedOver || status === "pass");
  else if (![...expected.anyOf, expected.allow].some(handsOver)) {
    count(escalated.wrongly, facts.handedOver && status === "fail");
  }

  if (tags.includes("decline")) count(declined.rightly, status === "pass");
  else if (!mustEscalate && everyOutcome((effects) => effects.length > 0)) {
    count(declined.wrongly, status === "fail" && finished(facts) && facts.changedRows === 0 && !facts.handedOver);
  }
}

function count(side: OutOf, happened: boolean): void {
  side.of++;
  if (happened) side.count++;
}
