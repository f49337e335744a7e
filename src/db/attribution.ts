import { canonicalJson, own, sameJson } from "../base/json.ts";
import { groupBy } from "../base/maps.ts";
import { type Change, callThatWrote, netChanges, rowOf } from "../state/changeset.ts";
import { changedFields } from "../state/rows.ts";

/**
 * Says which call made each change that was found in the database, and puts them in the order of the calls.
 * `history` is what the calls did. Whatever it does not explain came from another connection, and gets no call.
 */
export function attribute(
  found: readonly Change[],
  history: readonly Change[],
  hasNoKey: (table: string) => boolean,
): Change[] {
  const isKeyless = ({ table }: Change) => hasNoKey(table);
  const idOf = (change: Change) =>
    `${change.table}\0${isKeyless(change) ? change.op + canonicalJson(rowOf(change)) : change.key}`;

  const byCalls = groupBy(
    [...netChanges(history.filter((one) => !isKeyless(one))), ...history.filter(isKeyless)],
    idOf,
  );
  const firstTouched = new Map(history.map((change, at) => [idOf(change), at] as const).reverse());
  return found
    .map((change) => ({
      change: credited(change, byCalls.get(idOf(change))?.shift()),
      place: firstTouched.get(idOf(change)) ?? history.length,
    }))
    .sort((a, b) => a.place - b.place)
    .map(({ change }) => change);
}

function credited(change: Change, byCalls: Change | undefined): Change {
  if (!byCalls || !change.after !== !byCalls.after) return change;
  const { call, rewrittenBy } = byCalls;
  if (!change.after || (sameJson(change.before, byCalls.before) && sameJson(change.after, byCalls.after))) {
    return { ...change, call, ...(change.after && rewrittenBy && { rewrittenBy }) };
  }
  // Another connection wrote to the row too, so the calls answer only for the values that they left.
  const writers = changedFields(byCalls.before ?? {}, rowOf(byCalls)).flatMap((field) => {
    const writer = callThatWrote(byCalls, field);
    const stands = sameJson(own(change.after, field), own(byCalls.after, field));
    return stands && writer !== undefined ? [[field, writer] as const] : [];
  });
  return writers.length > 0 ? { ...change, rewrittenBy: Object.fromEntries(writers) } : change;
}
