import type { ReadonlyDb } from "../../../task/authoring.ts";
import { found, numbered } from "../compat/index.ts";
import type { tables } from "./tables.ts";

export type Bank = ReadonlyDb<typeof tables>;

export async function employeeWith(db: Bank, email: string) {
  return found(await db.employees.first({ email }), `employee with the e-mail address ${email}`);
}

/** Ids come from the row count, whatever the other rows' ids look like. */
export async function nextId(table: { count(): Promise<number> }, prefix: string, digits = 8): Promise<string> {
  return numbered(prefix, (await table.count()) + 1, digits);
}
