// An error leaves work undone, which is no fault. What the agent had already done wrong is one.

import { isJsonList, isJsonObject, type Json, own, sameJson } from "../base/json.ts";
import { bindingFindings, type Finding, type Verdict } from "../grade/finding.ts";
import { type Change, type Changeset, netChanges, REQUESTS, rowId } from "../state/changeset.ts";
import { changedFields } from "../state/rows.ts";
import type { Table } from "../world/table.ts";
import type { Evidence } from "./evidence.ts";
import { gradeTrial } from "./grade.ts";
import type { PreparedTask } from "./prepare.ts";

/** The verdict on a trial that `error` kept from being graded in full: a failure, or else no score. */
export async function gradeCutShort(prepared: PreparedTask, evidence: Evidence, error: string): Promise<Verdict> {
  // The task's own check may be what broke, and is about an end that may not have been reached.
  const withoutCheck = { ...prepared, task: { ...prepared.task, check: undefined } };
  const wrong = evidence.transcript.ending === "error" ? wrongSoFar : wrongAtEnd;
  const findings = await wrong(withoutCheck, evidence).catch(() => []);
  if (findings.length === 0) return { status: "error", findings, error };
  const cause: Finding = { kind: "unfinished", by: "limits", message: error, advisory: true };
  return { status: "fail", findings: [...findings, cause] };
}

/** An agent that had its whole turn is not excused by a grader that breaks, as a check does on a missing row. */
async function wrongAtEnd(prepared: PreparedTask, evidence: Evidence): Promise<Finding[]> {
  return bindingFindings((await gradeTrial(prepared, evidence)).findings);
}

/** Nothing, if the trial may have been on its way to any one of the expected outcomes. */
async function wrongSoFar(prepared: PreparedTask, evidence: Evidence): Promise<Finding[]> {
  const { expected } = prepared;
  let fewest: Finding[] | undefined;
  for (const effects of expected.anyOf.length > 0 ? expected.anyOf : [[]]) {
    const one = { ...prepared, expected: { ...expected, anyOf: [effects] } };
    const { findings, state } = await gradeTrial(one, evidence);
    const isPartial = partialWork(prepared, evidence.changes, findings);
    const wrong = findings.filter((finding) =>
      finding.by === "state" ? !state.equivalent && !isPartial(finding) : isPastFixing(finding),
    );
    if (!fewest || wrong.length < fewest.length) fewest = wrong;
  }
  return fewest ?? [];
}

/** Words cannot be unsaid, nor a limit unbroken. An invariant may need a write that was still to come. */
function isPastFixing({ kind, advisory, quote, ruleKind, threw }: Finding): boolean {
  if (advisory) return false;
  return kind === "rule_broken" ? ruleKind !== "invariant" && !threw : quote !== undefined;
}

/** Tells the findings about the state that further right work could have removed. */
function partialWork({ task, solved }: PreparedTask, changes: Changeset, findings: readonly Finding[]) {
  const byRow = new Map(changes.map((change) => [rowId(change), change]));
  const missing = new Set(findings.flatMap(({ kind, table }) => (kind === "missing_effect" ? table : [])));
  const steps = stepsOf(solved?.results.flatMap((result) => result.changes) ?? []);

  return ({ kind, table = "", key = "", field = "", expected }: Finding): boolean => {
    const change = byRow.get(rowId({ table, key }));
    if (kind === "missing_effect" || !change) return true;
    if (table === REQUESTS) return false;
    const place = placeOf(change);
    if (kind === "extra_effect") return steps.undone.has(place) || (steps.rewritten.has(place) && missing.has(table));
    if (steps.rewritten.get(place)?.has(field)) return true;
    const actual = own(change.after, field);
    const start = change.op === "insert" ? defaultOf(own(task.world.tables, table), field) : own(change.before, field);
    return change.generated?.includes(field) || isBetween(start, actual ?? null, expected, missing.size > 0);
  };
}

function defaultOf(table: Table | undefined, field: string): Json {
  return (
    own(table?.row.shape, field)?.safeParse(undefined).data ?? own(table?.["~stored"], field)?.traits.default ?? null
  );
}

/** New rows are known by their table alone, since their keys differ from one sandbox to the next. */
const placeOf = (change: Change) => (change.op === "insert" ? change.table : rowId(change));

/** The rows that the solution itself changes and then puts back, and the fields that it writes more than once. */
function stepsOf(history: readonly Change[]) {
  const kept = new Set(netChanges(history).map(rowId));
  const first = new Map<string, Change>();
  const undone = new Set<string>();
  const rewritten = new Map<string, Set<string>>();
  for (const change of history) {
    const earlier = first.get(rowId(change));
    if (!earlier) first.set(rowId(change), change);
    else if (!kept.has(rowId(change))) undone.add(placeOf(earlier));
    else {
      const again = changedFields(change.before ?? {}, change.after ?? {}).filter(
        (field) => !earlier.before || !sameJson(own(earlier.before, field), own(change.before, field)),
      );
      rewritten.set(placeOf(earlier), new Set([...(rewritten.get(placeOf(earlier)) ?? []), ...again]));
    }
  }
  return { undone, rewritten };
}

/** Whether a value lies on the way from `start` to `end`. A total moves in steps only while other work remains. */
function isBetween(
  start: Json | undefined,
  value: Json | undefined,
  end: Json | undefined,
  workRemains: boolean,
): boolean {
  if (sameJson(value ?? null, start ?? null) || sameJson(value, end)) return true;
  if (typeof value === "number" && typeof start === "number" && typeof end === "number") {
    return workRemains && (value - start) * (end - value) > 0;
  }
  if (isJsonList(value) && isJsonList(end)) {
    const known = [...end, ...(isJsonList(start) ? start : [])];
    return value.every((item) => known.some((other) => sameJson(item, other)));
  }
  if (!isJsonObject(value) || !isJsonObject(end)) return false;
  const from = isJsonObject(start) ? start : {};
  return Object.keys({ ...from, ...value }).every((name) =>
    isBetween(own(from, name), own(value, name), own(end, name), workRemains),
  );
}
