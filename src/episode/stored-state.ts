import { groupBy } from "../base/maps.ts";
import type { Changeset } from "../state/changeset.ts";
import { keyOf, type Row, rowsWhere } from "../state/rows.ts";
import type { RowReader } from "../world/db.ts";
import type { TableShapes } from "../world/table.ts";

/** The state that a finished trial left: its task's starting rows, with its stored changes laid over them. */
export function stateAfter(start: RowReader, changes: Changeset, shapes: TableShapes): RowReader {
  async function find(table: string, where?: Row): Promise<readonly Row[]> {
    const ofTable = changes.filter((change) => change.table === table);
    if (ofTable.length === 0) return start.find(table, where);
    const key = shapes[table]?.key ?? [];
    // A row of a table that has no key is known by all its fields.
    const identity = (row: Row) => keyOf(row, key.length > 0 ? key : Object.keys(row).sort());
    const starting = await start.find(table);
    const places = groupBy(starting.entries(), ([, row]) => identity(row));
    const rows: (Row | undefined)[] = [...starting];
    for (const { before, after } of ofTable) {
      const [at = rows.length] = (before && places.get(identity(before))?.shift()) ?? [];
      rows[at] = after;
    }
    return rowsWhere(
      rows.filter((row) => row !== undefined),
      where,
    );
  }
  return {
    get(table, key) {
      const change = changes.find((one) => one.table === table && one.key === key);
      return change ? change.after : start.get(table, key);
    },
    find,
    count: async (table, where) => (await find(table, where)).length,
  };
}
