import { cached } from "../../base/maps.ts";
import type { BoundStatement, Connection } from "../connection.ts";

const names = new WeakMap<Connection, Map<string, string>>();

/** For a statement without parameters that is run often, and takes longer to plan than to run. */
export async function prepared(connection: Connection, sql: string): Promise<BoundStatement> {
  const known = cached(names, connection, () => new Map<string, string>());
  const name = known.get(sql) ?? `endstate_${known.size}`;
  if (!known.has(sql)) await connection.exec(`prepare ${name} as ${sql}`);
  known.set(sql, name);
  return [`execute ${name}`, []];
}
