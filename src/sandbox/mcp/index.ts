import { EndstateError, messageOf } from "../../base/errors.ts";
import { freePort } from "../../base/process.ts";
import { Semaphore } from "../../base/semaphore.ts";
import { digest } from "../../state/digest.ts";
import type { Backend, Discovered, Sandbox, Start } from "../../world/backend.ts";
import { listTools, type ToolListing } from "../../world/tool.ts";
import type { World } from "../../world/world.ts";
import { type State, undeclaredTables } from "../snapshot/state.ts";
import { seedRows } from "../snapshot/watch.ts";
import { type Connection, connect, ServerDown } from "./connection.ts";
import { Hooks, watchHooks } from "./hooks.ts";
import { checkMcpOptions, type McpOptions, offeredOf } from "./options.ts";
import { servedSandbox } from "./sandbox.ts";
import { checkedServer, type McpServer, type McpTrial } from "./server.ts";
import { readListedServer } from "./servers-yaml.ts";

export type { McpOptions, McpServer, McpTrial };

const DEFAULT_MAX_SERVERS = 16;

/** What was learnt of a world by starting its server once. */
interface Prepared {
  readonly world: World;
  readonly folder: string;
  readonly tools: readonly ToolListing[];
  /** For a server with hooks, its state before any task's rows. */
  readonly usual: State;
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

  /** Starts a database and a server for a task. All that it has started is undone if `use` throws. */
  async function start<Result>(task: Start, folder: string, use: (started: Started) => Promise<Result>) {
    const cleanUp = new CleanUp();
    cleanUp.add(await servers.acquire());
    open.add(cleanUp);
    cleanUp.add(() => open.delete(cleanUp));
    try {
      const inner = await database?.open(task);
      cleanUp.add(() => inner?.close());
      const definition = await serverFor(options, folder, inner, cleanUp);
      const server = await connect(definition, folder, inner?.databaseUrl);
      cleanUp.add(() => server.close());
      if (inner) return await use({ server, inner, cleanUp });
      const hooks = new Hooks(server, task.world, options);
      cleanUp.add(() => hooks.teardown());
      return await use({ server, hooks, cleanUp });
    } catch (error) {
      await cleanUp.run();
      throw error;
    }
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
    return start(probe, folder, async ({ server, hooks, cleanUp }) => {
      const tools = offeredOf(server.tools, options, world);
      const usual: State = (await hooks?.init(seedRows(world))) ?? new Map();
      await cleanUp.run();
      prepared.push({ world, folder, usual, tools: [...listTools(world.tools), ...tools] });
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
      // A prepared world is a copy, but keeps its name and its seed.
      const known = prepared.findLast(({ world }) => world.name === task.world.name && world.seed === task.world.seed);
      if (!known) throw new Error(`The mcp backend was not prepared for "${task.world.name}".`);
      return start(task, known.folder, async (started) => {
        const watched = started.hooks ? await watchHooks(started.hooks, task, known.usual) : started.inner;
        return servedSandbox(task.world, known.tools, started.server, watched, () => started.cleanUp.run());
      });
    },
    async close() {
      await Promise.all([...open].map((cleanUp) => cleanUp.run()));
      await database?.close?.();
    },
  };
}

type Started = { readonly server: Connection; readonly cleanUp: CleanUp } & (
  | { readonly inner: Sandbox; readonly hooks?: undefined }
  | { readonly inner?: undefined; readonly hooks: Hooks }
);

/** Undoes steps in reverse, once, and goes on past one that fails. */
class CleanUp {
  readonly #steps: (() => unknown)[] = [];
  #last: Promise<void> = Promise.resolve();

  add(step: () => unknown): void {
    this.#steps.push(step);
  }

  run(): Promise<void> {
    for (const step of this.#steps.splice(0).reverse()) {
      this.#last = this.#last.then(step).then(ignore, ignore);
    }
    return this.#last;
  }
}

const ignore = () => {};

async function serverFor({ server }: McpOptions, folder: string, inner: Sandbox | undefined, cleanUp: CleanUp) {
  if (inner && !inner.databaseUrl) {
    throw new EndstateError("bad_option", "mcp() has a `database` that no server can connect to.", {
      hint: "Use sqlite(), postgres() or mysql().",
    });
  }
  if (typeof server === "function") {
    const { port, release } = await freePort();
    cleanUp.add(release);
    return checkedServer(server({ databaseUrl: inner?.databaseUrl ?? "", port }));
  }
  const fixed = checkedServer("file" in server ? readListedServer(server, folder) : server);
  // Trials would share one server, or it would write to a database that is not theirs.
  if (fixed.url !== undefined && (inner || fixed.command)) {
    throw new EndstateError("bad_option", "mcp() has one fixed `url`, but each trial needs a server of its own.", {
      hint: "Make `server` a function of { databaseUrl, port }, and pass those on to the server.",
    });
  }
  return fixed;
}
