import type { BoundStatement, Connection } from "../../db/connection.ts";
import type { Pool } from "../../db/pool.ts";
import type { Sql } from "../ledger/sql.ts";

export function sqlOn(connection: Connection): Sql {
  const query = (text: string, parameters?: BoundStatement[1]) => {
    let position = 0;
    return connection.query(
      text.replaceAll("?", () => connection.dialect.parameter(++position)),
      parameters,
    );
  };
  return {
    query,
    async writeAll(statements) {
      for (const statement of connection.dialect.batch(statements)) await query(...statement);
    },
  };
}

/** Each statement borrows a connection for itself. */
export function sqlOver(pool: Pool): Sql {
  return {
    query: (text, parameters) => pool.use((connection) => sqlOn(connection).query(text, parameters)),
    writeAll: (statements) => pool.use((connection) => sqlOn(connection).writeAll(statements)),
  };
}
