// Writing statements, and running them on any connection.
import type { Json } from "../base/json.ts";
import type { Row } from "../state/rows.ts";
import type { SqlSession } from "../world/tool.ts";
import type { BatchStatement, Bind, BoundStatement, Connection, Dialect } from "./connection.ts";

export function quote(identifier: string): string {
  return `"${identifier.replaceAll('"', '""')}"`;
}

export const literal = (text: string) => `'${text.replaceAll("'", "''")}'`;

/** Runs the statement that `write` gives, with the values that it binds. */
export function run(connection: Connection, write: (bind: Bind) => string): Promise<Row[]> {
  return connection.query(...bound(connection.dialect, write));
}

export function bound(dialect: Dialect, write: (bind: Bind) => string): BoundStatement {
  const parameters: Json[] = [];
  return [write((value) => dialect.parameter(parameters.push(value))), parameters];
}

/** `batch`, for a database that takes one statement at a time. */
export async function oneByOne(statements: readonly BatchStatement[], query: Connection["query"]): Promise<Row[][]> {
  const results: Row[][] = [];
  for (const [text, parameters] of statements) results.push(await query(text, parameters));
  return results;
}

/** Closes the connection once `work` is over. */
export async function using<Result>(connection: Connection, work: (connection: Connection) => Promise<Result>) {
  return work(connection).finally(() => connection.close());
}

/** Commits if `work` returns, and rolls back if it or the commit throws. */
export async function transaction<Result>(
  connection: Connection,
  work: () => Promise<Result>,
  begin: readonly string[] = [connection.dialect.begin],
): Promise<Result> {
  try {
    for (const statement of begin) await connection.exec(statement);
    const result = await work();
    await connection.exec("commit");
    return result;
  } finally {
    if (connection.inTransaction()) await connection.exec("rollback");
  }
}

/** The way to a connection for a `sqlTool`, if the database has one. */
export function sqlSessionOn(connection: Connection): SqlSession | undefined {
  const { native } = connection;
  return (
    native && { run: (query, recover) => (recover ? recoverably(connection, () => native(query)) : native(query)) }
  );
}

/** Lets a transaction go on after `work` fails. */
export async function recoverably<Result>(connection: Connection, work: () => Promise<Result>): Promise<Result> {
  if (!connection.dialect.abortsOnError || !connection.inTransaction()) return work();
  await connection.exec("savepoint endstate");
  try {
    const result = await work();
    if (connection.inTransaction()) await connection.exec("release endstate");
    return result;
  } catch (error) {
    if (connection.inTransaction()) await connection.exec("rollback to endstate; release endstate");
    throw error;
  }
}
