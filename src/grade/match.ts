import type { Changeset } from "../state/changeset.ts";
import type { Expectation } from "../task/effect.ts";
import type { TableShapes } from "../world/table.ts";
import { Alternative, SearchTooLong } from "./alternative.ts";
import { ChangeIndex } from "./candidates.ts";
import { costOf, explain } from "./explain.ts";
import type { Finding } from "./finding.ts";
import { groupFindings } from "./group.ts";
import { withoutRestoredLinks } from "./join-rows.ts";

/**
 * No findings means that the changeset is one of the expected outcomes. Otherwise they describe the nearest one.
 * It never guesses: if it cannot tell in time, it throws.
 */
export async function matchChanges(changes: Changeset, expected: Expectation, shapes: TableShapes): Promise<Finding[]> {
  const alternatives = alternativesFor(changes, expected, shapes);
  if (await someHolds(alternatives)) return [];

  let nearest: Finding[] | undefined;
  for (const alternative of alternatives.slice(0, expected.anyOf.length || 1)) {
    const findings = await explain(alternative);
    if (!nearest || costOf(findings) < costOf(nearest)) nearest = findings;
  }
  // Callers read an empty list as a pass, so a mismatch must never come out as one.
  if (!nearest?.length) throw new Error("The changes are not the expected ones, but no difference could be named.");
  return groupFindings(nearest, shapes);
}

/** The same verdict, without the cost of saying why. */
export function meetsExpectation(changes: Changeset, expected: Expectation, shapes: TableShapes): Promise<boolean> {
  return someHolds(alternativesFor(changes, expected, shapes));
}

function alternativesFor(changes: Changeset, expected: Expectation, shapes: TableShapes): Alternative[] {
  const anyOf = expected.anyOf.length > 0 ? expected.anyOf : [[]];
  // A task may state the deletion and the insert of a link that is put back, or leave both out.
  const readings = [...new Set([withoutRestoredLinks(changes, shapes), changes])].map((rows) => new ChangeIndex(rows));
  return readings.flatMap((index) => anyOf.map((effects) => new Alternative(effects, expected, index, shapes)));
}

async function someHolds(alternatives: readonly Alternative[]): Promise<boolean> {
  let undecided: SearchTooLong | undefined;
  for (const alternative of alternatives) {
    try {
      if (await alternative.holds()) return true;
    } catch (error) {
      if (!(error instanceof SearchTooLong)) throw error;
      undecided = error;
    }
  }
  if (undecided) throw undecided;
  return false;
}
