import { canonicalJson } from "../../base/json.ts";
import type { Change, Changeset } from "../../state/changeset.ts";
import type { Row } from "../../state/rows.ts";
import type { Sandbox } from "../../world/backend.ts";
import { badInput } from "./arguments.ts";

/** Runs a statement on the trial's database over a connection of its own, as an agent's code would. */
export async function runSql({ databaseUrl }: Sandbox, statement: string): Promise<Row[]> {
  if (!databaseUrl) throw badInput("This world is not kept in a database.", "/rows shows its tables.");
  const connection = await (await import("../../db/connect.ts")).connect(databaseUrl);
  try {
    const rows = await connection.query(statement);
    if (connection.inTransaction())
      throw badInput("A transaction cannot stay open.", "Each statement commits by itself.");
    return rows;
  } finally {
    await connection.close();
  }
}

/** The changes of `later` that leave a row otherwise than `earlier` does. */
export function changesBeyond(earlier: Changeset, later: Changeset): Changeset {
  const outcome = ({ table, key, after }: Change) => canonicalJson([table, key, after]);
  const known = new Set(earlier.map(outcome));
  return later.filter((change) => !known.has(outcome(change)));
}
