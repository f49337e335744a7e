import { checkOptions } from "../../base/options.ts";
import { parseMysqlAddress } from "../../db/mysql/address.ts";
import type { Backend } from "../../world/backend.ts";
import { sqlBackend } from "../sql/backend.ts";
import type { SqlOptions } from "../sql/options.ts";
import { agentConnectionsIn, SQL_OPTIONS, sourcesIn } from "../sql/options.ts";
import { mysqlHost } from "./host.ts";

/** What `mysql` takes: the server, and where the schema and rows come from. */
export interface MysqlOptions extends SqlOptions {
  /** The server that holds the trials' databases, as a user with all privileges. The agent never gets this user. */
  readonly url: string | undefined;
  /** How many connections the agent may hold in one trial. Trials wait their turn to stay under `max_connections`. The default is 3. */
  readonly agentConnections?: number;
}

/**
 * Keeps a world's state in MySQL or MariaDB, a database and a user for each trial.
 *
 * @example
 * ```ts
 * import { mysql } from "endstate/mysql";
 *
 * export const backend = mysql({ url: process.env.TEST_MYSQL, migrate: "npx prisma migrate deploy" });
 * ```
 */
export function mysql(options: MysqlOptions): Backend {
  checkOptions("mysql()", options, [...SQL_OPTIONS, "url", "agentConnections"]);
  return sqlBackend("mysql", options, async () => {
    const url = parseMysqlAddress(options?.url);
    const sources = sourcesIn("mysql", options);
    return mysqlHost(url, { ...options, sources, agentConnections: agentConnectionsIn("mysql", options) });
  });
}
