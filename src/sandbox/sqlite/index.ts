import { checkOptions } from "../../base/options.ts";
import type { Backend } from "../../world/backend.ts";
import { sqlBackend } from "../sql/backend.ts";
import type { SqlOptions } from "../sql/options.ts";
import { SQL_OPTIONS, sourcesIn } from "../sql/options.ts";
import { sqliteHost } from "./host.ts";

/** What `sqlite` takes: where the schema and rows come from. */
export type SqliteOptions = SqlOptions;

/**
 * Keeps a world's state in SQLite, a file for each trial. The agent's `databaseUrl` is that file's path.
 *
 * @example
 * ```ts
 * import { sqlite } from "endstate/sqlite";
 *
 * export const backend = sqlite({ from: "schema.sql" });
 * ```
 */
export function sqlite(options: SqliteOptions): Backend {
  checkOptions("sqlite()", options, SQL_OPTIONS);
  const sources = sourcesIn("sqlite", options);
  return sqlBackend("sqlite", options, () => sqliteHost(sources, options));
}
