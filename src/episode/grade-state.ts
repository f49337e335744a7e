import { pinpointed } from "../grade/describe.ts";
import { effectsOf } from "../grade/expected.ts";
import { EQUIVALENT, type Finding } from "../grade/finding.ts";
import { matchChanges } from "../grade/match.ts";
import { stampsInOtherUnit } from "../grade/solution-times.ts";
import type { Changeset } from "../state/changeset.ts";
import { periodOf } from "../state/period.ts";
import type { RowReader } from "../world/db.ts";
import type { TableShape, TableShapes } from "../world/table.ts";
import { shapesOf } from "../world/world.ts";
import { expectedAt } from "./expected-at.ts";
import { gradedChanges, type PreparedTask } from "./prepare.ts";

export interface StateVerdict {
  readonly pass: boolean;
  readonly findings: readonly Finding[];
  /** Where a hash decides. */
  readonly hash?: string;
  readonly equivalent?: true;
}

/** The state check alone. Where a hash decides, the matcher only explains. */
export async function gradeState(
  prepared: PreparedTask,
  changes: Changeset,
  rows: RowReader,
  period = periodOf(prepared.task.world),
): Promise<StateVerdict> {
  const { task, expected, solved } = prepared;
  const hash = await task.grading.hash?.(rows);
  if (hash !== undefined && hash === solved?.hash) return { pass: true, findings: [], hash };

  const graded = gradedChanges(task, changes);
  const shapes = shapesOf(task.world);
  const source = (!task.expect && solved?.changes) || [];
  const anyOf = await expectedAt(prepared, period);
  const findings = [
    ...(await matchChanges(graded, { ...expected, anyOf, period }, shapes)).map((one) => pinpointed(one, source)),
    ...stampsInOtherUnit(graded, source, shapes, expected.allow),
  ];
  if (hash === undefined) return { pass: findings.length === 0, findings };
  if (findings.length > 0) return { pass: false, findings, hash };
  return {
    pass: false,
    findings: [await harmlessDifference(graded, solved?.changes ?? [], shapes)],
    hash,
    equivalent: true,
  };
}

/** Finds the first place where an equivalent state differs to the letter. */
async function harmlessDifference(changes: Changeset, official: Changeset, shapes: TableShapes): Promise<Finding> {
  const firstUnder = async (stricter: Partial<TableShape>) => {
    const strict = Object.fromEntries(Object.entries(shapes).map(([name, shape]) => [name, { ...shape, ...stricter }]));
    return (await matchChanges(changes, { anyOf: [effectsOf(official, strict)], allow: [] }, strict))[0];
  };
  const byIds = await firstUnder({ generated: [] });
  const first = byIds ?? (await firstUnder({ generated: [], unordered: [] }));
  const only = byIds ? "generated ids" : first ? "the order of a list" : "the order of rows";
  const where = first?.table === undefined ? "" : `, first in ${[first.table, first.field].filter(Boolean).join(".")}`;
  const message = `The outcome is right, but official rules fail it: the state differs only in ${only}${where}.`;
  return { ...first, kind: "wrong_value", by: "state", rule: EQUIVALENT, message };
}
