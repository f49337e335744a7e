import { CleanUp, closingOnFailure } from "../../base/clean-up.ts";
import { EndstateError, messageOf } from "../../base/errors.ts";
import { Semaphore } from "../../base/semaphore.ts";
import { digest } from "../../state/digest.ts";
import type { Backend, Discovered } from "../../world/backend.ts";
import { listTools, type ToolListing } from "../../world/tool.ts";
import type { World } from "../../world/world.ts";
import { type State, undeclaredTables } from "../snapshot/state.ts";
import { seedRows } from "../snapshot/watch.ts";
import { isSameWorld } from "../start.ts";
import { ServerDown } from "./connection.ts";
import { watchHooks } from "./hooks.ts";
import { checkMcpOptions, type McpOptions, offeredOf } from "./options.ts";
import { ServerPool } from "./pool.ts";
import { servedSandbox } from "./sandbox.ts";
import type { McpServer, McpTrial } from "./server.ts";
import { startFor } from "./start.ts";

export type { McpOptions, McpServer, McpTrial };

const DEFAULT_MAX_SERVERS = 16;

/** What was learnt of a world by starting its server once. */
interface Prepared {
  readonly world: World;
  readonly folder: string;
  readonly tools: readonly ToolListing[];
  /** For a server with hooks, its state before any task's rows. */
  readonly usual: State;
  readonly pool: ServerPool | undefined;
}

/**
 * Makes an MCP server's tools a world's. Each trial has a server, or a connection, of its own.
 *
 * @example
 * ```ts
 * import { mcp } from "endstate/mcp";
 * import { sqlite } from "endstate/sqlite";
 *
 * export const backend = mcp({
 *   database: sqlite({ from: "schema.sql" }),
 *   server: ({ databaseUrl }) => ({ command: ["python3", "server.py", "--db", databaseUrl] }),
 * });
 * ```
 */
export function mcp(options: McpOptions): Backend {
  checkMcpOptions(options);
  const { database } = options;
  const servers = new Semaphore(options.maxServers ?? DEFAULT_MAX_SERVERS);
  const open = new Set<CleanUp>();
  const prepared: Prepared[] = [];

  /** Runs `start` once there is room for a server. All that it has started is undone if it throws. */
  async function inTurn<Result>(start: (cleanUp: CleanUp) => Promise<Result>): Promise<Result> {
    const cleanUp = new CleanUp();
    cleanUp.add(await servers.acquire());
    open.add(cleanUp);
    cleanUp.add(() => open.delete(cleanUp));
    return closingOnFailure({ close: () => cleanUp.run() }, () => start(cleanUp));
  }

  async function prepare(world: World, folder = "."): Promise<Discovered> {
    if (!database && Object.keys(world.tools).length > 0) {
      throw new EndstateError(
        "bad_world",
        `World "${world.name}" has tools of its own, and only its server has its rows.`,
        {
          hint: "Move those tools to the server, or give mcp() the `database` that both can use.",
        },
      );
    }
    const found = await database?.prepare?.(world, folder);
    const tables = { ...world.tables, ...found?.tables };
    const probe = { id: "", world: { ...world, tables }, given: {}, locate: () => world.name };
    return inTurn(async (cleanUp) => {
      const { server, hooks } = await startFor(probe, options, folder, cleanUp);
      const tools = offeredOf(server.tools, options, world);
      const usual: State = (await hooks?.init(seedRows(world))) ?? new Map();
      await cleanUp.run();
      const pool = options.reuse ? new ServerPool(options, folder, usual) : undefined;
      prepared.push({ world, folder, usual, pool, tools: [...listTools(world.tools), ...tools] });
      const tables = found?.tables ?? undeclaredTables(usual, world.tables);
      const config = typeof options.config === "function" ? options.config({}) : options.config;
      return { tables, tools, fingerprint: digest([found?.fingerprint, tools, config]) };
    });
  }

  return {
    name: "mcp",
    realDatabases: () => database?.realDatabases?.() ?? [],
    filled: database?.filled,
    prepare: (world, folder) =>
      prepare(world, folder).catch((cause: unknown) => {
        if (cause instanceof EndstateError) throw cause;
        const { problem, fix } =
          cause instanceof ServerDown ? cause : { problem: messageOf(cause), fix: "Fix the server, or its config." };
        throw new EndstateError("backend_unavailable", `World "${world.name}": ${problem}`, { hint: fix, cause });
      }),
    async open(task) {
      const known = prepared.findLast(({ world }) => isSameWorld(world, task.world));
      if (!known) throw new Error(`The mcp backend was not prepared for "${task.world.name}".`);
      return inTurn(async (cleanUp) => {
        const started = await (known.pool?.take(task, cleanUp) ?? startFor(task, options, known.folder, cleanUp));
        const watched = started.hooks ? await watchHooks(started.hooks, task, known.usual) : started.inner;
        return servedSandbox(task.world, known.tools, started.server, watched, () => cleanUp.run());
      });
    },
    async close() {
      await Promise.all([...open].map((cleanUp) => cleanUp.run()));
      await Promise.all(prepared.map(({ pool }) => pool?.close()));
      await database?.close?.();
    },
  };
}
