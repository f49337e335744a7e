// Backends have no rollback, so a draft is dropped by making the committed calls again on a fresh sandbox.
import { own, sameJson } from "../../base/json.ts";
import { type Change, rowOf } from "../../state/changeset.ts";
import { changedFields } from "../../state/rows.ts";
import type { Called } from "../../task/transcript.ts";
import type { Sandbox } from "../../world/backend.ts";
import type { TableShapes } from "../../world/table.ts";

/** Throws if the state that they leave is not the one that the agent knows. */
export async function repeatCalls(calls: readonly Called[], fresh: Sandbox, shapes: TableShapes): Promise<void> {
  const known = JSON.stringify(calls.map(({ args, result }) => [args, result]));
  for (const { tool, args, number, changes } of calls) {
    const again = (await fresh.call(tool, args, number, changes)).changes;
    if (again.length === changes.length && changes.every((one, at) => isRepeat(one, again[at], shapes, known)))
      continue;
    throw new Error(
      `--gate cannot go back to the last commit, because ${tool} wrote other values when it was called again. Set the world's \`now\`, and take times and ids from the tool's context.`,
    );
  }
}

/** What is made up is not graded, so it may differ: a `now()` default, or an id that the agent has never met. */
function isRepeat(first: Change, again: Change | undefined, shapes: TableShapes, known: string): boolean {
  if (again?.op !== first.op || again.table !== first.table) return false;
  const { key = [], generated = [], references = {} } = own(shapes, first.table) ?? {};
  const written = [first, again].flatMap(({ before = {}, after }) => (after ? changedFields(before, after) : []));
  return [...key, ...written].every((field) => {
    const value = own(rowOf(first), field);
    if (sameJson(value, own(rowOf(again), field))) return true;
    const isMadeUp = first.generated?.includes(field) || again.generated?.includes(field);
    if (isMadeUp && !key.includes(field)) return true;
    return (isMadeUp || generated.includes(field) || field in references) && !known.includes(String(value));
  });
}
