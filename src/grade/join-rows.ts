// An ORM saves a set of links by deleting them all and inserting them again. A link that is put back has not changed,
// though it has a new id and a new time stamp.

import { canonicalJson, own, sameJson } from "../base/json.ts";
import { groupBy } from "../base/maps.ts";
import type { Change, Changeset } from "../state/changeset.ts";
import { pickFields, type Row } from "../state/rows.ts";
import type { TableShapes } from "../world/table.ts";

/** Leaves out the rows of join tables that were deleted and put back. With none, it returns the same list. */
export function withoutRestoredLinks(changes: Changeset, shapes: TableShapes): Changeset {
  const linkOf = ({ table }: Change) => own(shapes, table)?.link;
  const contentOf = (change: Change, row: Row) =>
    `${change.table}\0${canonicalJson(pickFields(row, linkOf(change)?.fields ?? []))}`;
  const links = changes.filter(linkOf);
  // A time stamp that the agent chose is a change.
  const isOnlyStamped = (change: Change, { before }: Change) =>
    linkOf(change)?.stamps.every(
      (field) => change.generated?.includes(field) || sameJson(own(change.after, field), own(before, field)),
    );

  // SQLite gives a freed id to the next row, so either half of an update may be half of a pair.
  const gone = groupBy(links, (change) => change.before && contentOf(change, change.before));
  const [putBack, replacing] = [new Set<Change>(), new Set<Change>()];
  for (const change of links) {
    const alike = change.after && gone.get(contentOf(change, change.after));
    const twin = alike?.at(-1);
    if (!twin || !isOnlyStamped(change, twin)) continue;
    alike?.pop();
    putBack.add(twin);
    replacing.add(change);
  }
  if (putBack.size === 0) return changes;

  return changes.flatMap((change): Change | Change[] => {
    const before = putBack.has(change) ? undefined : change.before;
    const after = replacing.has(change) ? undefined : change.after;
    if (before === change.before && after === change.after) return change;
    if (before) return { ...change, op: "delete", before, after: undefined };
    return after ? { ...change, op: "insert", before: undefined, after } : [];
  });
}
