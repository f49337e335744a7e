import { badOption } from "../../base/options.ts";
import type { Row } from "../../state/rows.ts";
import type { Sandbox } from "../../world/backend.ts";

/** Runs a statement on the trial's database over a connection of its own, as an agent's code would. */
export async function runSql({ databaseUrl }: Sandbox, statement: string): Promise<Row[]> {
  if (!databaseUrl) throw badOption("This world is not kept in a database.", "/rows shows its tables.");
  const connection = await (await import("../../db/connect.ts")).connect(databaseUrl);
  try {
    const rows = await connection.query(statement);
    if (connection.inTransaction())
      throw badOption("A transaction cannot stay open.", "Each statement commits by itself.");
    return rows;
  } finally {
    await connection.close();
  }
}
