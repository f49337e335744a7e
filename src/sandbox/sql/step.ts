import { type Connection, SqlError } from "../../db/connection.ts";
import { splitStatements } from "../../db/statements.ts";
import type { Row } from "../../state/rows.ts";
import { failedReply, type ToolReply } from "../../world/call.ts";
import { SQL_TOOL, type SqlStep } from "../../world/steps.ts";

const TRANSACTION_BOUND = /^(begin|start transaction|commit|end)( (work|transaction|immediate|deferred))*\s*$/i;

/** Runs a script's SQL inside the caller's transaction. Its result is the rows of its last statement. */
export async function runSqlStep(connection: Connection, { sql, params = [] }: SqlStep): Promise<ToolReply> {
  const statements = splitStatements(sql, connection.dialect.lexicon).filter((one) => !TRANSACTION_BOUND.test(one.sql));
  if (params.length > 0 && statements.length > 1) {
    return failedReply("invalid_arguments", SQL_TOOL, "With `params`, write each statement as a step of its own.");
  }
  try {
    let rows: Row[] = [];
    for (const statement of statements) rows = await connection.query(statement.sql, params);
    return { outcome: "ok", result: rows };
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    return failedReply("refused", SQL_TOOL, error.message);
  }
}
