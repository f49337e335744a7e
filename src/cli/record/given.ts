import { existsSync } from "node:fs";
import { EndstateError } from "../../base/errors.ts";
import { readText } from "../../base/files/text.ts";
import { isRecord } from "../../base/json.ts";
import { whyDecisive } from "../../sandbox/sql/decisive.ts";
import type { Row, Rows } from "../../state/rows.ts";
import { isDataFile, parseTaskText } from "../../suites/task-files.ts";
import type { Task } from "../../task/task.ts";
import { expectationOf, type Outcome } from "./expectation.ts";

/** Reads `--given`: a file, or YAML on the command line. The task's own reader checks the rows. */
export function readGiven(written: string): Rows {
  const isFile = isDataFile(written) || existsSync(written);
  const place = isFile ? written : "--given";
  const { value } = parseTaskText(isFile ? readText(written) : written, place);
  if (isRecord(value) && Object.values(value).every(Array.isArray)) return value as Rows;
  throw new EndstateError("bad_option", `${place} does not hold lists of rows by table.`, {
    hint: "Write it like `orders: [{ id: 1, status: paid }]`.",
  });
}

/** Later rows are laid over earlier ones, as those of one `given` are. */
export function joinRows(...parts: readonly Rows[]): Rows {
  const joined = new Map<string, readonly Row[]>();
  for (const [table, rows] of parts.flatMap(Object.entries<readonly Row[]>))
    joined.set(table, [...(joined.get(table) ?? []), ...rows]);
  return Object.fromEntries(joined);
}

/**
 * The rows for a task that expects this outcome, with the ids that the database drew for them. If the outcome reads a
 * value that was filled in, all such are written out too.
 */
export async function givenFor(task: Task, outcome: Outcome): Promise<Rows> {
  const added = (await task.world.backend?.filled?.(task)) ?? [];
  const expecting = { ...task, expect: [[...expectationOf(task, outcome).expected.values()]] };
  const isRead = added.some(({ table, at, values }) =>
    Object.keys(values).some((name) => whyDecisive(expecting, table, { name }, at !== undefined)),
  );
  const filled = added.filter(({ drawn }) => drawn || isRead);
  const completed = Object.entries(task.given).map(([name, rows]) => [
    name,
    rows.map((row, place) =>
      Object.assign(
        {},
        row,
        ...filled.flatMap(({ table, at, values }) => (table === name && at === place ? values : [])),
      ),
    ),
  ]);
  return joinRows(
    Object.fromEntries(completed),
    ...filled.filter(({ at }) => at === undefined).map(({ table, values }) => ({ [table]: [values] })),
  );
}
