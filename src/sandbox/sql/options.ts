import { EndstateError } from "../../base/errors.ts";
import { isRecord } from "../../base/json.ts";
import { plainAddress } from "../../db/address.ts";
import type { Settle } from "./sandbox.ts";

export interface SqlOptions {
  /**
   * What every trial starts from, in order: `.sql` files, folders of migrations, a dump or a database, which is only
   * read. Paths are relative to the config file.
   */
  readonly from?: string | readonly (string | undefined)[] | undefined;
  /**
   * Runs your own migration tool on the database that trials are copied from, once, after `from`. A shell command runs
   * in the config file's folder, with each variable for a database pointed at that one.
   */
  readonly migrate?: string | ((databaseUrl: string) => unknown);
  /** Waits for background work that the agent has queued. The changeset is read when it returns. */
  readonly settle?: Settle;
}

export const SQL_OPTIONS = ["from", "migrate", "settle"];

/** Checks what a config gave, which no compiler may have seen, and returns the sources as a list. */
export function sourcesIn(name: string, options: SqlOptions): string[] {
  const refuse = (problem: string, hint: string): never => {
    throw new EndstateError("bad_option", `${name}() ${problem}.`, { hint });
  };
  const example = 'Write it like { from: "schema.sql" }. If it comes from an environment variable, set that variable.';
  if (!isRecord(options as unknown)) refuse("takes an object", example);
  for (const hook of ["migrate", "settle"] as const) {
    const isCommand = hook === "migrate" && typeof options[hook] === "string";
    if (options[hook] !== undefined && typeof options[hook] !== "function" && !isCommand) {
      refuse(`needs a function for \`${hook}\``, "See docs/reference/databases.md.");
    }
  }
  const sources = [options.from ?? []].flat();
  const named = sources.filter((source) => typeof source === "string").filter(Boolean);
  const unset = named.length < sources.length || (named.length === 0 && ("from" in options || !options.migrate));
  if (unset) refuse("has nothing to start `from`", example);
  return named.map(plainAddress);
}

export function agentConnectionsIn(name: string, { agentConnections = 3 }: { agentConnections?: number }): number {
  if (Number.isInteger(agentConnections) && agentConnections >= 0) return agentConnections;
  throw new EndstateError("bad_option", `${name}() cannot have ${agentConnections} agentConnections.`, {
    hint: "Give a whole number: the size of your agent's connection pool, or 0 if it only calls tools.",
  });
}
