import { closingOnFailure } from "../../base/clean-up.ts";
import { EndstateError } from "../../base/errors.ts";
import { withoutPassword } from "../../db/address.ts";
import { type Connection, SqlError } from "../../db/connection.ts";
import { connectWithoutLimits } from "../../db/postgres/connect.ts";
import { readObjects } from "../../db/postgres/objects.ts";
import { planUndo } from "../../db/postgres/undo.ts";
import { inSnapshot, installLog } from "../../db/postgres/watch.ts";
import { quote, transaction, using } from "../../db/queries.ts";
import { discoverSchema } from "../../db/schema.ts";
import { digest } from "../../state/digest.ts";
import type { Start } from "../../world/backend.ts";
import type { World } from "../../world/world.ts";
import type { Host } from "../sql/backend.ts";
import { requireTables, setUpFailure } from "../sql/failures.ts";
import type { Copy } from "../sql/kept.ts";
import { runMigrate } from "../sql/migrate.ts";
import type { SqlOptions } from "../sql/options.ts";
import type { TrialDatabase } from "../sql/sandbox.ts";
import { writeSeed } from "../sql/seed.ts";
import { asOutage, Clone, originOf } from "./clone.ts";
import { borrow, hold } from "./held.ts";
import { isolate, keepLocal } from "./isolate.ts";
import { loadSources } from "./load.ts";
import { Server } from "./server.ts";
import { settingsOf } from "./settings.ts";
import { type Graded, Supply } from "./supply.ts";

const COPIES_AHEAD = 4;
/** Past this size, a trial is undone rather than dropped. A clone is preferred, since it also keeps the rows' order on disk. */
const LARGE_BYTES = 32e6;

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
  const unclosed = new Set<() => Promise<void>>();
  /** Runs `release` once: when the result is called, or when the host closes. */
  const closer = (release: () => Promise<void>) => {
    let closing: Promise<void> | undefined;
    const close = (): Promise<void> => (closing ??= release().finally(() => unclosed.delete(close)));
    unclosed.add(close);
    return close;
  };
  const reserve = (connections = plan.agentConnections) => server.reserve(connections + 1).catch(asOutage);

  return {
    async build(world, folder) {
      const built = await buildTemplate(server, plan, world, folder);
      const { database, settings, undoPlan, bytes, fingerprint, agentRole } = built;
      const clone = madeAhead(() => server.create(database, { settings }), Math.min(COPIES_AHEAD, trialsAtOnce));
      const origin = originOf({ server, plan: undoPlan, agentRole, clone });
      const idleConnections = server.freeConnections / 3;
      const supply = new Supply(origin, { isLarge: bytes > LARGE_BYTES, idleConnections });
      const holding = { origin, template: database, settings, fingerprint: digest([fingerprint, world.seed]) };

      const open = async (task: Start): Promise<TrialDatabase> => {
        const giveBack = await reserve();
        const taken = await closingOnFailure({ close: async () => giveBack() }, () => supply.take());
        const graded: Graded = {};
        const close = closer(() => supply.putBack(taken, graded, giveBack));
        const started = await closingOnFailure({ close }, () => taken.start(task));
        return {
          ...started,
          close,
          async unchecked() {
            graded.writes = (await started.activity()).writes;
            return [...((await started.unchecked?.()) ?? []), ...supply.unchecked];
          },
          onLateWrite(listener) {
            graded.onLateWrite = listener;
          },
        };
      };
      const keep = async (connections?: number): Promise<Copy> => {
        const giveBack = await reserve(connections);
        const kept = new Clone(origin, await closingOnFailure({ close: async () => giveBack() }, origin.clone));
        const close = closer(async () => {
          await kept.disconnect();
          void kept.drop().then(giveBack, giveBack);
        });
        await closingOnFailure({ close }, () => kept.connect());
        const start = async (task: Start) => ({ ...(await kept.start(task)), close: async () => {} });
        return { url: kept.url, give: (task) => kept.give(task), start, reset: () => kept.reset(), close };
      };
      return {
        schema: undoPlan.watched.schema,
        fingerprint,
        open,
        findLateWrites: () => supply.findLateWrites(),
        keep,
        hold: (name) => hold(holding, name),
        borrow: (name) => borrow(holding, name, reserve),
      };
    },
    async close() {
      await Promise.allSettled([...unclosed].map((close) => close()));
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
    const connect = () => connectWithoutLimits(server.addressOf(database));
    if (plan.migrate) await using(await connect(), keepLocal);
    await runMigrate(plan, server.addressOf(database).href, folder);
    const finish = async (connection: Connection) => {
      await isolate(connection);
      const schema = requireTables(await discoverSchema(connection, world.tables), world);
      if (plan.agentRole !== undefined) await requireRole(connection, plan.agentRole);
      await writeSeed(connection, schema, world);
      const objects = await inSnapshot(connection, () => readObjects(connection));
      const agentRole = await server.roleIn(connection, plan.agentRole, JSON.stringify(objects));
      const undoPlan = await planUndo(connection, await installLog(connection, schema));
      const [{ bytes } = {}] = await connection.query("select pg_database_size(current_database()) as bytes");
      return { objects, agentRole, undoPlan, bytes: Number(bytes), settings: await settingsOf(connection) };
    };
    const { objects, ...finished } = await using(await connect(), finish);
    await server.closeToConnections(database);
    const fingerprint = digest([loaded.digest, objects, finished.settings, plan.agentRole ?? null]);
    return { ...finished, database, fingerprint };
  } catch (cause) {
    throw setUpFailure(world, cause, "the role in `url` must own the tables");
  }
}

/** Postgres only warns of a default role that it cannot take, and the agent would go on with the owner's rights. */
async function requireRole(connection: Connection, role: string): Promise<void> {
  try {
    await transaction(connection, () => connection.exec(`set local role ${quote(role)}`));
  } catch (cause) {
    if (!(cause instanceof SqlError)) throw cause;
    throw new EndstateError("bad_option", `postgres() cannot use the agentRole "${role}": ${cause.message}`, {
      hint: "Create that role on the server in `url`, and GRANT it to the role that `url` names.",
      cause,
    });
  }
}
