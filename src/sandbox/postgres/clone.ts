import { closingOnFailure } from "../../base/clean-up.ts";
import { oneAtATime } from "../../base/semaphore.ts";
import type { Connection } from "../../db/connection.ts";
import { isContention } from "../../db/connection.ts";
import { endTransactions, watchActivity } from "../../db/postgres/activity.ts";
import { connectWithoutLimits } from "../../db/postgres/connect.ts";
import { type Baseline, readUnlogged, takeBaseline, type UndoPlan, undo, withoutGate } from "../../db/postgres/undo.ts";
import { inSnapshot, inspect, type Untouched, watch } from "../../db/postgres/watch.ts";
import type { Activity, Start } from "../../world/backend.ts";
import { outageOf } from "../sql/failures.ts";
import { changedAtStartUp, type Reset } from "../sql/kept.ts";
import type { TrialDatabase } from "../sql/sandbox.ts";
import { hasGiven, writeGiven } from "../sql/seed.ts";
import type { Server } from "./server.ts";

const LOCK_WAIT = "3s";
const UNLOGGED = {
  check: "writes",
  reason:
    "the agent changed what no changeset holds: a large object, an extension's own table, or a database's settings",
};

/** A template, and all that its copies share. */
export interface Origin {
  readonly server: Server;
  readonly plan: UndoPlan;
  readonly agentRole?: string;
  /** Makes a new copy, and gives its name. */
  clone(): Promise<string>;
  readonly untouched: Untouched;
}

export function originOf(parts: Omit<Origin, "untouched">): Origin {
  const { server } = parts;
  const clone = () => parts.clone().catch(asOutage);
  const oneComparison = oneAtATime();
  let original: string | undefined;
  const untouched: Untouched = (use) =>
    oneComparison(async () => {
      original ??= await clone();
      const connection = await connectWithoutLimits(server.addressOf(original)).catch(asOutage);
      return inSnapshot(connection, () => use(connection)).finally(() => connection.close());
    });
  return { ...parts, clone, untouched };
}

/** One database that was copied from a template, with our connection to it. */
export class Clone {
  name: string;
  /** What `undo` goes back to. It is taken when the first trial starts. */
  baseline: Baseline | undefined;
  readonly #origin: Origin;
  #session: { connection: Connection; activity(): Promise<Activity> } | undefined;

  constructor(origin: Origin, name: string, baseline?: Baseline) {
    this.#origin = origin;
    this.name = name;
    this.baseline = baseline;
  }

  get url(): string {
    return this.#origin.server.addressForAgent(this.name).href;
  }

  /** Comes before anyone else connects, because it lets them in. */
  async connect() {
    // A trial that was dropped in the middle of a call has left its transaction open.
    if (this.#session?.connection.alive() && !this.#session.connection.inTransaction()) return this.#session;
    await this.disconnect();
    const { server, agentRole } = this.#origin;
    const connection = await connectWithoutLimits(server.addressOf(this.name)).catch(asOutage);
    return closingOnFailure(connection, async () => {
      await connection.exec(`set lock_timeout = '${LOCK_WAIT}'`);
      await server.admit(connection, this.name, agentRole);
      this.#session = { connection, activity: await watchActivity(connection) };
      return this.#session;
    });
  }

  async disconnect(): Promise<void> {
    const session = this.#session;
    this.#session = undefined;
    await session?.connection.close();
  }

  /** Takes things as they stand for the baseline, unless there is one. */
  async mark(): Promise<Baseline> {
    if (this.baseline) return this.baseline;
    const { connection } = await this.connect();
    const { plan } = this.#origin;
    this.baseline = await inSnapshot(connection, async () => {
      const { altered, withGaps, catalog } = await inspect(connection, plan.watched);
      const changed = [...altered.map(({ key }) => key), ...withGaps.map((name) => `table ${name}`)];
      if (changed.length > 0) throw changedAtStartUp(changed);
      return takeBaseline(connection, plan, catalog);
    });
    return this.baseline;
  }

  async give(task: Start): Promise<void> {
    await writeGiven((await this.connect()).connection, this.#origin.plan.watched.schema, task);
  }

  async start(task: Start): Promise<Omit<TrialDatabase, "close">> {
    const { plan, untouched } = this.#origin;
    const { schema } = plan.watched;
    const { catalog, unlogged } = await this.mark();
    const { connection, activity } = await this.connect();
    await this.give(task);
    const { record, difference } = await watch(connection, { ...plan.watched, catalog }, untouched);
    const unblocked = <Result>(read: () => Promise<Result>) => readUnblocked(connection, read);
    const before = hasGiven(task) ? await readUnlogged(connection, plan) : unlogged;
    const unchecked = () =>
      unblocked(async () => {
        if (withoutGate(await readUnlogged(connection, plan)) === withoutGate(before)) return [];
        // DDL writes there too, and is on the record.
        const { altered } = await inSnapshot(connection, () => inspect(connection, { ...plan.watched, catalog }));
        return altered.length > 0 ? [] : [UNLOGGED];
      });
    return {
      url: this.url,
      connection,
      schema,
      record,
      activity,
      unblocked,
      unchecked,
      difference: () => unblocked(difference),
    };
  }

  /** Ends the transactions that others have left open, and counts the connections that are left. */
  async countClients(): Promise<number> {
    return (await endTransactions((await this.connect()).connection)).sessions;
  }

  /** Goes back to the baseline in place, or says that it cannot. */
  async undo(): Promise<Exclude<Reset, "replaced"> | undefined> {
    if (!this.baseline) return "undone";
    const { plan, untouched } = this.#origin;
    const { connection } = await this.connect();
    const { hasEnded } = await endTransactions(connection);
    const undone = await undo(connection, plan, this.baseline, untouched);
    if (!undone) return undefined;
    this.baseline = undone;
    return hasEnded ? "disconnected" : "undone";
  }

  /** `undo`, or else a new clone under the same name. */
  async reset(): Promise<Reset> {
    const undone = await this.undo();
    if (undone) return undone;
    const { server, clone } = this.#origin;
    await this.disconnect();
    await server.replace(this.name, await clone()).catch(asOutage);
    this.baseline = undefined;
    await this.connect();
    return "replaced";
  }

  async drop(): Promise<void> {
    await this.disconnect();
    await this.#origin.server.drop(this.name);
  }
}

async function readUnblocked<Result>(connection: Connection, read: () => Promise<Result>): Promise<Result> {
  try {
    return await read();
  } catch (error) {
    if (!isContention(error)) throw error;
    // Only DDL that was never committed keeps a reader out. It is no part of the state, so it can go.
    await connection.query(
      `select pg_terminate_backend(pid) from pg_locks where mode = 'AccessExclusiveLock' and locktype = 'relation'
       and pid <> pg_backend_pid() and database = (select oid from pg_database where datname = current_database())`,
    );
    return read();
  }
}

export const asOutage = outageOf("Postgres");
