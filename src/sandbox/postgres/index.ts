import { checkOptions } from "../../base/options.ts";
import { parseAddress } from "../../db/postgres/address.ts";
import type { Backend } from "../../world/backend.ts";
import { sqlBackend } from "../sql/backend.ts";
import type { SqlOptions } from "../sql/options.ts";
import { agentConnectionsIn, SQL_OPTIONS, sourcesIn } from "../sql/options.ts";
import { postgresHost } from "./host.ts";

/** What `postgres` takes: the server, and where the schema and rows come from. */
export interface PostgresOptions extends SqlOptions {
  /** The server that holds the trials' databases, as a role with CREATEDB. The database that it names is not written to. */
  readonly url: string | undefined;
  /** How many connections the agent may hold in one trial. Trials wait their turn to stay under `max_connections`. The default is 3. */
  readonly agentConnections?: number;
  /** The role that the agent's connections act as, so that its grants and row security apply. By default it owns the tables. */
  readonly agentRole?: string;
}

/**
 * Keeps a world's state in Postgres, a database for each trial.
 *
 * @example
 * ```ts
 * import { setTimeout as sleep } from "node:timers/promises";
 * import { postgres } from "endstate/postgres";
 *
 * export const backend = postgres({
 *   url: process.env.TEST_POSTGRES,
 *   from: ["prisma/migrations", "fixtures.sql"],
 *   async settle({ query, signal }) {
 *     while ((await query("select 1 from jobs where finished_at is null")).length > 0) await sleep(50, null, { signal });
 *   },
 * });
 * ```
 */
export function postgres(options: PostgresOptions): Backend {
  checkOptions("postgres()", options, [...SQL_OPTIONS, "url", "agentConnections", "agentRole"]);
  return sqlBackend("postgres", options, async () => {
    const url = parseAddress(options?.url);
    const sources = sourcesIn("postgres", options);
    const agentConnections = agentConnectionsIn("postgres", options);
    return postgresHost({ ...options, url, sources, agentConnections });
  });
}
