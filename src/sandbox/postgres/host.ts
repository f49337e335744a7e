import { EndstateError, Outage } from "../../base/errors.ts";
import { oneAtATime } from "../../base/semaphore.ts";
import { type Connection, quote, SqlError, transaction } from "../../db/connection.ts";
import { withoutPassword } from "../../db/postgres/address.ts";
import { inSnapshot, installLog, type Untouched, type Watched, watch } from "../../db/postgres/watch.ts";
import { discoverSchema } from "../../db/schema.ts";
import { digest } from "../../state/digest.ts";
import type { Start } from "../../world/backend.ts";
import type { World } from "../../world/world.ts";
import { closingOnFailure, type Host, requireTables, runMigrate, type SqlOptions } from "../sql/backend.ts";
import type { TrialDatabase } from "../sql/sandbox.ts";
import { writeGiven, writeSeed } from "../sql/seed.ts";
import { loadSources, settingsOf } from "./load.ts";
import { connectWithoutLimits, Server } from "./server.ts";

const COPIES_AHEAD = 4;
const LOCK_WAIT = "3s";

interface Plan extends SqlOptions {
  readonly url: URL;
  readonly sources: readonly string[];
  readonly agentConnections: number;
  readonly agentRole?: string;
}

export async function postgresHost(plan: Plan): Promise<Host> {
  const server = await Server.connect(plan.url);
  const perTrial = plan.agentConnections + 1;
  const trialsAtOnce = Math.floor(server.freeConnections / perTrial);
  if (trialsAtOnce < 1) {
    await server.close();
    const message = `Postgres at ${withoutPassword(plan.url)} has too few free connections for a trial, which needs ${perTrial}.`;
    throw new EndstateError("backend_unavailable", message, {
      hint: "Close other connections, raise max_connections or the role's limit, or lower `agentConnections`.",
    });
  }
  const oneComparison = oneAtATime();
  const trials = new Set<() => Promise<void>>();

  return {
    async build(world, folder) {
      const { database, settings, watched, fingerprint } = await buildTemplate(server, plan, world, folder);
      const copy = madeAhead(() => server.create(database, { settings }), Math.min(COPIES_AHEAD, trialsAtOnce));
      let original: string | undefined;
      const untouched: Untouched = (use) =>
        oneComparison(async () => {
          original ??= await copy().catch(asOutage);
          const connection = await connectWithoutLimits(server.addressOf(original)).catch(asOutage);
          return inSnapshot(connection, () => use(connection)).finally(() => connection.close());
        });

      const open = async (task: Start): Promise<TrialDatabase> => {
        const giveBack = await server.reserve(perTrial).catch(asOutage);
        let name: string | undefined;
        let connection: Connection | undefined;
        let closing: Promise<void> | undefined;
        const release = async () => {
          trials.delete(close);
          await connection?.close();
          // The trial need not wait for the drop. Its connections are free once that has ended the agent's.
          void (name ? server.drop(name) : Promise.resolve()).then(giveBack, giveBack);
        };
        const close = (): Promise<void> => (closing ??= release());
        return closingOnFailure({ close }, async () => {
          name = await copy().catch(asOutage);
          const url = server.addressOf(name);
          connection = await connectWithoutLimits(url).catch(asOutage);
          trials.add(close);
          // It holds for the connections that are yet to come, and so not for ours.
          if (plan.agentRole) {
            await connection.exec(`alter role session_user in database ${name} set role ${quote(plan.agentRole)}`);
          }
          return { ...(await startTrial(connection, task, watched, untouched)), url: url.href, close };
        });
      };
      return { schema: watched.schema, fingerprint, open };
    },
    async close() {
      await Promise.all([...trials].map((close) => close()));
      await server.close();
    },
  };
}

/** Keeps a few copies made ahead, so that a trial does not wait for its own. */
function madeAhead<Item>(make: () => Promise<Item>, ahead: number): () => Promise<Item> {
  const ready: Promise<Item>[] = [];
  const fill = () => {
    while (ready.length < ahead) {
      const item = make();
      item.catch(() => {});
      ready.push(item);
    }
  };
  fill();
  return () => {
    // One that failed a while ago says nothing about the server now.
    const item = ready.shift()?.catch(make) ?? make();
    fill();
    return item;
  };
}

async function buildTemplate(server: Server, plan: Plan, world: World, folder: string) {
  try {
    const loaded = await loadSources(server, plan.sources, folder);
    const { database } = loaded;
    await server.configure(database, loaded.settings);
    await runMigrate(plan, server.addressOf(database).href);
    const connection = await connectWithoutLimits(server.addressOf(database));
    const finish = async () => {
      const schema = requireTables(await discoverSchema(connection, world.tables), world);
      if (plan.agentRole !== undefined) await requireRole(connection, plan.agentRole);
      await writeSeed(connection, schema, world);
      return { watched: await installLog(connection, schema), settings: await settingsOf(connection) };
    };
    const { watched, settings } = await finish().finally(() => connection.close());
    await server.closeToConnections(database);
    const fingerprint = digest([loaded.digest, watched.objects, settings, plan.agentRole ?? null]);
    return { database, settings, watched, fingerprint };
  } catch (cause) {
    if (!(cause instanceof SqlError || cause instanceof Outage)) throw cause;
    throw new EndstateError("backend_unavailable", `World "${world.name}" cannot be set up: ${cause.message}`, {
      hint: "The server must stay up and have free space, and the role in `url` must own the tables.",
      cause,
    });
  }
}

/** Postgres only warns of a default role that it cannot take, and the agent would go on with the owner's rights. */
async function requireRole(connection: Connection, role: string): Promise<void> {
  try {
    await transaction(connection, () => connection.exec(`set local role ${quote(String(role))}`));
  } catch (cause) {
    if (!(cause instanceof SqlError)) throw cause;
    throw new EndstateError("bad_option", `postgres() cannot use the agentRole "${role}": ${cause.message}`, {
      hint: "Create that role on the server in `url`, and GRANT it to the role that `url` names.",
      cause,
    });
  }
}

async function startTrial(connection: Connection, task: Start, watched: Watched, untouched: Untouched) {
  const { schema } = watched;
  await connection.exec(`set lock_timeout = '${LOCK_WAIT}'`);
  await writeGiven(connection, schema, task);
  const { record, difference } = await watch(connection, watched, untouched);

  const unblocked = async <Result>(read: () => Promise<Result>) => {
    try {
      return await read();
    } catch (error) {
      if (!(error instanceof SqlError && error.fault === "contention")) throw error;
      // Only DDL that was never committed keeps a reader out. It is no part of the state, so it can go.
      await connection.query(
        `select pg_terminate_backend(pid) from pg_locks where mode = 'AccessExclusiveLock' and locktype = 'relation'
         and pid <> pg_backend_pid() and database = (select oid from pg_database where datname = current_database())`,
      );
      return read();
    }
  };
  return { connection, schema, record, unblocked, difference: () => unblocked(difference) };
}

/** Once a run is under way, a server that is down or full may come back, so the trial is tried again. */
function asOutage(cause: unknown): never {
  if (cause instanceof EndstateError) throw new Outage(`${cause.message}. ${cause.hint}`, { cause });
  throw cause instanceof SqlError
    ? new Outage(`Postgres cannot copy the template: ${cause.message}`, { cause })
    : cause;
}
