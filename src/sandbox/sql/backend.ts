import { resolve } from "node:path";
import { EndstateError, messageOf, Outage } from "../../base/errors.ts";
import { isRecord } from "../../base/json.ts";
import { redact } from "../../base/secrets.ts";
import { plainAddress } from "../../db/address.ts";
import type { Schema } from "../../db/catalog.ts";
import { SqlError } from "../../db/connection.ts";
import { forgetRefusals } from "../../db/environment/other-databases.ts";
import type { Backend, HeldDatabase, Start } from "../../world/backend.ts";
import type { World } from "../../world/world.ts";
import { isSameWorld } from "../start.ts";
import { type Copy, keptDatabase } from "./kept.ts";
import { type Settle, sqlSandbox, type TrialDatabase } from "./sandbox.ts";
import { filledIn } from "./seed.ts";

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

/** A world's starting state, from which each trial's database is copied. */
export interface Template {
  readonly schema: Schema;
  readonly fingerprint: string;
  open(task: Start): Promise<TrialDatabase>;
  /** These three are as in `Databases`. */
  keep(connections?: number): Promise<Copy>;
  hold(name: string): Promise<HeldDatabase>;
  borrow(name: string): Promise<Borrowed>;
}

export interface Borrowed {
  readonly url: string;
  open(task: Start): Promise<TrialDatabase>;
}

/** Where databases are kept: a server, or a folder. */
export interface Host {
  /** `folder` is what paths are relative to. */
  build(world: World, folder: string): Promise<Template>;
  close(): Promise<void>;
}

export function sqlBackend(name: string, options: SqlOptions & { url?: string }, start: () => Promise<Host>): Backend {
  let host: Promise<Host> | undefined;
  // Several worlds may share a backend.
  let templates: { world: World; template: Template }[] = [];
  const templateOf = (wanted: World) => templates.find(({ world }) => isSameWorld(world, wanted))?.template;
  const preparedFor = (world: World) => {
    const template = templateOf(world);
    if (!template) throw new Error(`The ${name} backend is closed, or was not prepared for "${world.name}".`);
    return template;
  };
  const sandboxOn = (task: Start, database: TrialDatabase) =>
    closingOnFailure(database, () => sqlSandbox(task, database, options.settle));
  const real = new Set<string>();

  return {
    name,
    gateable: true,
    async prepare(world, folder = ".") {
      host ??= start();
      const template = templateOf(world) ?? (await (await host).build(world, folder));
      templates.push({ world, template });
      for (const source of [options.url ?? [], sourcesIn(name, options)].flat()) {
        const address = plainAddress(source);
        real.add(address.includes("://") ? address : resolve(folder, address));
      }
      return { tables: template.schema.tables, fingerprint: template.fingerprint };
    },
    open: async (task) => sandboxOn(task, await preparedFor(task.world).open(task)),
    filled: filledIn,
    databases: {
      async keep(world, { connections, task } = {}) {
        const copy = await preparedFor(world).keep(connections);
        if (task) await closingOnFailure(copy, () => copy.give(task));
        return keptDatabase(copy, sandboxOn, task);
      },
      hold: async (world, held) => preparedFor(world).hold(held),
      async borrow(world, held) {
        const { url, open } = await preparedFor(world).borrow(held);
        return { url, open: async (task) => sandboxOn(task, await open(task)) };
      },
    },
    realDatabases: () => [...real],
    async close() {
      const closing = host;
      [host, templates] = [undefined, []];
      await (await closing?.catch(() => undefined))?.close();
    },
  };
}

export async function closingOnFailure<Result>(
  resource: { close(): Promise<void> },
  work: () => Promise<Result>,
): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    await resource.close().catch(() => {});
    throw error;
  }
}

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
      refuse(`needs a function for \`${hook}\``, "docs/reference/databases.md has an example.");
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

export async function runMigrate({ migrate }: SqlOptions, databaseUrl: string, folder: string): Promise<void> {
  try {
    await (typeof migrate === "string" ? runCommand(migrate, databaseUrl, folder) : migrate?.(databaseUrl));
  } catch (cause) {
    throw new EndstateError("bad_world", redact(`The migrate hook failed: ${messageOf(cause)}`), {
      hint: "Fix the migration. It must work on the database whose address the hook is given.",
      cause,
    });
  }
}

async function runCommand(line: string, databaseUrl: string, folder: string): Promise<void> {
  const { Inheritance } = await import("../../db/environment/inheritance.ts");
  const { startInShell } = await import("../../base/process.ts");
  const inheritance = new Inheritance(folder);
  const running = startInShell(line, folder, inheritance.environment(inheritance.databaseVariables({}, databaseUrl)));
  // A tool that asks a question must not wait for ever.
  running.child.stdin?.end();
  const { code, how } = await running.exited.finally(() => running.end());
  forgetRefusals(databaseUrl);
  if (code !== 0) throw new Error(`${how}. ${running.lastWords()}`);
}

export function requireTables(schema: Schema, world: World): Schema {
  if (schema.sqlTables.size > 0) return schema;
  throw new EndstateError("bad_world", `World "${world.name}": its database has no tables.`, {
    hint: "Point `from` at your schema. A `migrate` hook must use the address that it is given.",
  });
}

/** Once a run is under way, a server that is down or full may come back, so the trial is tried again. */
export const outageOf =
  (engine: string) =>
  (cause: unknown): never => {
    if (cause instanceof EndstateError) throw new Outage(`${cause.message}. ${cause.hint}`, { cause });
    throw cause instanceof SqlError
      ? new Outage(`${engine} cannot copy the template: ${cause.message}`, { cause })
      : cause;
  };

/** What to throw when a template cannot be built. `needs` is what the server's user must have. */
export function setUpFailure(world: World, cause: unknown, needs: string): unknown {
  if (!(cause instanceof SqlError || cause instanceof Outage)) return cause;
  return new EndstateError("backend_unavailable", `World "${world.name}" cannot be set up: ${cause.message}`, {
    hint: `The server must stay up and have free space, and ${needs}.`,
    cause,
  });
}
