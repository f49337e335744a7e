import type { CleanUp } from "../../base/clean-up.ts";
import { EndstateError } from "../../base/errors.ts";
import { freePort } from "../../base/ports.ts";
import type { Sandbox, Start } from "../../world/backend.ts";
import type { World } from "../../world/world.ts";
import { connect, type Destination, type McpConnection } from "./connection.ts";
import { Hooks } from "./hooks.ts";
import type { McpOptions } from "./options.ts";
import { checkedServer } from "./server.ts";
import { readListedServer } from "./servers-yaml.ts";

/** A trial's server, with its database or else its hooks. */
export type Started = { readonly server: McpConnection } & (
  | { readonly inner: Sandbox; readonly hooks?: undefined }
  | { readonly inner?: undefined; readonly hooks: Hooks }
);

/** Starts a database and a server for one task. */
export async function startFor(task: Start, options: McpOptions, folder: string, cleanUp: CleanUp): Promise<Started> {
  const inner = await options.database?.open(task);
  cleanUp.add(() => inner?.close());
  const server = await startServer(options, folder, { world: task.world, databaseUrl: inner?.databaseUrl }, cleanUp);
  return inner ? { server, inner } : withHooks(server, task.world, options, cleanUp);
}

export function withHooks(server: McpConnection, world: World, options: McpOptions, cleanUp: CleanUp): Started {
  const hooks = new Hooks(server, world, options);
  cleanUp.add(() => hooks.teardown());
  return { server, hooks };
}

export async function startServer(
  options: McpOptions,
  folder: string,
  to: Destination,
  cleanUp: CleanUp,
): Promise<McpConnection> {
  const server = await connect(await definitionOf(options, folder, to.databaseUrl, cleanUp), folder, to);
  cleanUp.add(() => server.close());
  return server;
}

async function definitionOf(
  { server, database }: McpOptions,
  folder: string,
  databaseUrl: string | undefined,
  cleanUp: CleanUp,
) {
  if (database && !databaseUrl) {
    throw new EndstateError("bad_option", "mcp() has a `database` that no server can connect to.", {
      hint: "Use sqlite(), postgres() or mysql().",
    });
  }
  if (typeof server === "function") {
    const { port, release } = await freePort();
    cleanUp.add(release);
    return checkedServer(server({ databaseUrl: databaseUrl ?? "", port }));
  }
  const fixed = checkedServer("file" in server ? readListedServer(server, folder) : server);
  // Trials would share one server, or it would write to a database that is not theirs.
  if (fixed.url !== undefined && (database || fixed.command)) {
    throw new EndstateError("bad_option", "mcp() has one fixed `url`, but each trial needs a server of its own.", {
      hint: "Make `server` a function of { databaseUrl, port }, and pass those on to the server.",
    });
  }
  return fixed;
}
