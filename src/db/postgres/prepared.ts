import type { BoundStatement, Connection } from "../connection.ts";

const names = new WeakMap<Connection, Map<string, string>>();

/** For a statement without parameters that is run often, and takes longer to plan than to run. */
export async function prepared(connection: Connection, sql: string): Promise<BoundStatement> {
  const known = names.get(connection) ?? new Map<string, string>();
  names.set(connection, known);
  const name = known.get(sql) ?? `endstate_${known.size}`;
  if (!known.has(sql)) await connection.exec(`prepare ${name} as ${sql}`);
  known.set(sql, name);
  return [`execute ${name}`, []];
}
