import { Refusal } from "../../../task/authoring.ts";

/** The row, or a refusal that says what is missing. */
export function found<Row>(row: Row | undefined, missing: string): Row {
  if (row === undefined) throw new Refusal(`There is no ${missing}.`);
  return row;
}

/** A prefix and a number padded to `digits`, as in ORD-20000001. */
export function numbered(prefix: string, number: number, digits = 7): string {
  return prefix + String(number).padStart(digits, "0");
}

/** The first numbered id, counting up from `from`, that no row of the table has. */
export async function freeId(
  table: { get(key: string): Promise<unknown> },
  prefix: string,
  { from = 1, digits = 7 } = {},
): Promise<string> {
  let number = from;
  while (await table.get(numbered(prefix, number, digits))) number++;
  return numbered(prefix, number, digits);
}
