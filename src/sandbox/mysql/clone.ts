import type { RowVersion } from "../../db/capture.ts";
import { type Connection, isContention, SqlError } from "../../db/connection.ts";
import { type Difference, schemaChanges } from "../../db/difference.ts";
import { changesAcross, changesWithin, restore, versionsOf } from "../../db/mysql/compare.ts";
import { connectMysql } from "../../db/mysql/connect.ts";
import { type Definition, guarded, readObjects, withDefiner } from "../../db/mysql/definitions.ts";
import { quoteName } from "../../db/mysql/lexicon.ts";
import { createLog, logTriggers, readScopes, wholeOf } from "../../db/mysql/log.ts";
import { transaction } from "../../db/queries.ts";
import type { Activity, Start } from "../../world/backend.ts";
import { changedAtStartUp, type Reset } from "../sql/kept.ts";
import type { TrialDatabase } from "../sql/sandbox.ts";
import { hasGiven, writeGiven } from "../sql/seed.ts";
import type { Server } from "./server.ts";
import { endSessions, endTransactions, readSessions } from "./sessions.ts";
import { type Base, type Origin, readCounters } from "./template.ts";

const LOCK_WAIT = "set lock_wait_timeout = 3, innodb_lock_wait_timeout = 3";
const SNAPSHOT = ["start transaction with consistent snapshot"];

/**
 * A copy of a template. The agent connects as the user of `name`. The log is in the database `log`, where the agent
 * does not see it, and our own connection is that one's user.
 */
export class Clone {
  static async create(server: Server, origin: Origin, names: readonly string[] = []): Promise<Clone> {
    const [name, log] = [await server.create(names[0]), await server.create(names[1])];
    await server.grant("all", name, log);
    await server.grant("select", origin.base.name, log);
    await server.use((admin) => admin.exec(createLog(log)));
    const clone = new Clone(server, origin, name, log);
    await clone.#fill().catch((error: unknown) => clone.drop().then(() => Promise.reject(error)));
    return clone;
  }

  readonly name: string;
  readonly log: string;
  readonly #server: Server;
  readonly #origin: Origin;
  #base: Base;
  #connection: Connection | undefined;
  /** The server's DDL mark when the schema was last known to be the template's. */
  #mark = Number.NaN;
  #generation = 0;
  #earlierConnections = 0;

  constructor(server: Server, origin: Origin, name: string, log: string) {
    this.name = name;
    this.log = log;
    this.#server = server;
    this.#origin = origin;
    this.#base = origin.base;
  }

  get url(): string {
    return this.#server.addressOf(this.name, this.#generation).href;
  }

  async give(task: Start): Promise<void> {
    await writeGiven(await this.#connected(), this.#origin.schema, task);
  }

  async start(task: Start): Promise<Omit<TrialDatabase, "close">> {
    const { schema, tables } = this.#origin;
    const connection = await this.#connected();
    const since = async (known: readonly RowVersion[]) =>
      versionsOf((await this.#difference(connection, known)).changes, tables);
    await this.give(task);
    const given = hasGiven(task) ? await since([]) : [];
    return {
      url: this.url,
      connection,
      schema,
      async record() {
        const before = await since([]);
        return () => since(before);
      },
      difference: () =>
        this.#unblocked(() => transaction(connection, () => this.#difference(connection, given), SNAPSHOT)),
      activity: () => this.#activity(connection),
      unblocked: (read) => this.#unblocked(read),
    };
  }

  /** Takes the rows as they stand for those that trials start from. */
  async takeAsBase(name?: string): Promise<void> {
    const connection = await this.#connected();
    const { altered, scopes } = await this.#inspect(connection);
    if (altered.length > 0) throw changedAtStartUp(altered.map(({ key }) => key));
    const counters = await readCounters(connection);
    const hasRows = (await changesWithin(connection, this.#base.name, scopes, [])).length > 0;
    if (!hasRows && !name && this.#sequences().length === 0) {
      this.#base = { ...this.#base, counters };
      return;
    }
    const base = await this.#server.create(name);
    await this.#server.grant("all", base, this.log);
    await this.#define(base, this.#ofKinds("database", "sequence", "table"));
    // Emptied first, so that a write in between is in the log. It is then in the base too, or counts as a change.
    await connection.exec(`delete from ${this.log}.log; use ${base}`);
    await this.#copyRows(connection, this.name).finally(() => connection.exec(`use ${this.name}`));
    this.#base = { name: base, counters };
  }

  /** Undoes all that was written. */
  async reset(): Promise<Reset> {
    // Whatever a tool has left in our session goes with it.
    await this.disconnect();
    const hasEnded = await endTransactions(this.#server, this.name);
    const undone = await this.#undo().catch((error: unknown) => {
      if (error instanceof SqlError) return false;
      throw error;
    });
    if (undone) return hasEnded ? "disconnected" : "undone";
    await this.disconnect();
    await this.#server.use(async (admin) => {
      await endSessions(admin, this.name);
      await admin.exec(`drop database if exists ${this.name}; create database ${this.name}`);
    });
    await this.#dropBase();
    await this.#fill();
    return "replaced";
  }

  /** Shuts out whoever had the URL, and resets for another trial. */
  async renew(): Promise<void> {
    await this.#server.lockOut(this.name, ++this.#generation);
    await this.reset();
    this.#earlierConnections = (await this.#server.use((admin) => readSessions(admin, this.name))).connections;
  }

  async disconnect(): Promise<void> {
    const connection = this.#connection;
    this.#connection = undefined;
    await connection?.close();
  }

  async drop(): Promise<void> {
    await this.disconnect();
    // What is left is dropped when the server closes, or by the next run.
    await Promise.allSettled([this.#server.drop(this.log), this.#server.drop(this.name), this.#dropBase()]);
  }

  async #dropBase(): Promise<void> {
    const { name } = this.#base;
    this.#base = this.#origin.base;
    if (name !== this.#base.name) await this.#server.drop(name);
  }

  async #connected(): Promise<Connection> {
    if (this.#connection?.alive()) return this.#connection;
    this.#connection = await connectMysql(this.#server.addressOf(this.log));
    await this.#connection.exec(`use ${this.name}; ${LOCK_WAIT}`);
    return this.#connection;
  }

  #ofKinds(...kinds: Definition["kind"][]): Definition[] {
    return this.#origin.definitions.filter(({ kind }) => kinds.includes(kind));
  }

  #sequences(from = this.#base.name): string[] {
    const names = this.#ofKinds("sequence").map(({ name }) => quoteName(name));
    return names.map((name) => `insert into ${name} select * from ${from}.${name}`);
  }

  #copyRows(connection: Connection, from: string): Promise<void> {
    const everything = new Map(this.#origin.tables.map((table) => [table, () => "true"]));
    return restore(connection, from, everything, this.#sequences(from));
  }

  #define(database: string, definitions: readonly Pick<Definition, "kind" | "sql" | "mode">[]): Promise<void> {
    return this.#server.use(async (admin) => {
      await admin.exec(`use ${database}; set foreign_key_checks = 0, sql_mode = ''`);
      for (const { kind, sql, mode } of definitions) {
        if (mode !== undefined) await admin.query(`set sql_mode = '${mode}'`);
        await admin.query(kind === "database" ? `alter database ${database} ${sql}` : sql);
        if (mode) await admin.query("set sql_mode = ''");
      }
    });
  }

  async #fill(): Promise<void> {
    await this.#define(this.name, this.#ofKinds("database", "sequence", "table"));
    const connection = await this.#connected();
    await this.#copyRows(connection, this.#base.name);
    await connection.query(`delete from ${this.log}.log`);
    const ours = logTriggers(this.#origin, this.log).map((sql) => ({
      kind: "trigger" as const,
      sql: withDefiner(sql, this.log),
    }));
    const theirs = this.#ofKinds("function", "procedure", "view", "trigger").map((one) => ({
      ...one,
      sql: withDefiner(one.kind === "trigger" ? guarded(one) : one.sql, this.name),
    }));
    await this.#define(this.name, [...ours, ...theirs]);
    this.#origin.copied.objects ??= await this.#server.useIn(this.name, readObjects);
    this.#mark = await this.#server.ddlMark();
  }

  /** After anyone's DDL, such as a TRUNCATE, the log may have a gap, and every table is compared. */
  async #inspect(connection: Connection) {
    const origin = this.#origin;
    const mark = await this.#server.ddlMark();
    if (mark === this.#mark) {
      return {
        mark,
        altered: [],
        scopes: await readScopes(connection, origin, { log: this.log, base: this.#base.name }),
      };
    }
    const objects = (await this.#server.useIn(this.name, readObjects)) ?? [];
    const altered = schemaChanges(origin.copied.objects ?? [], objects);
    return { mark, altered, scopes: new Map(origin.tables.map((table) => [table, wholeOf(table)])) };
  }

  async #difference(connection: Connection, known: readonly RowVersion[]): Promise<Difference> {
    const { altered, scopes } = await this.#inspect(connection);
    if (altered.length === 0) return { changes: await changesWithin(connection, this.#base.name, scopes, known) };
    const tables = await connection.dialect.readSchema(connection);
    const rows = await changesAcross(connection, this.#base.name, [this.#origin.tables, tables], known);
    return { changes: [...altered, ...rows], tables };
  }

  async #undo(): Promise<boolean> {
    const connection = await this.#connected();
    await connection.query(`update ${this.log}.log set undone = true`);
    const { mark, altered, scopes } = await this.#inspect(connection);
    if (altered.length > 0 || [...scopes.keys()].some(({ name }) => this.#origin.versioned.includes(name)))
      return false;
    if (mark !== this.#mark) {
      // A table that was dropped and made again has lost ours.
      const ours = await connection.query(`select 1 from information_schema.triggers
        where trigger_schema = database() and definer = '${this.log}@%'`);
      if (ours.length !== logTriggers(this.#origin, this.log).length) return false;
    }
    await restore(connection, this.#base.name, scopes, [
      `delete from ${this.log}.log where undone`,
      ...this.#sequences(),
    ]);
    // Even an insert that was rolled back has used up an id.
    for (const [table, next] of await readCounters(connection)) {
      const first = this.#base.counters.get(table);
      if (next === first) continue;
      await this.#server.use((admin) =>
        admin.query(`alter table ${this.name}.${quoteName(table)} auto_increment = ${first}`),
      );
    }
    this.#mark = mark;
    return true;
  }

  async #unblocked<Result>(read: () => Promise<Result>): Promise<Result> {
    try {
      return await read();
    } catch (error) {
      if (!isContention(error)) throw error;
      // Only LOCK TABLES, or DDL that waits for a lock, keeps a reader out.
      await this.#server.use((admin) => endSessions(admin, this.name));
      return read();
    }
  }

  async #activity(connection: Connection): Promise<Activity> {
    const sessions = await this.#server.use((admin) => readSessions(admin, this.name));
    const [{ writes } = {}] = await this.#unblocked(() =>
      connection.query(`select count(*) as writes from ${this.log}.log`),
    );
    return {
      running: sessions.running.length > 0,
      inTransaction: sessions.inTransaction.some((id) => !sessions.running.includes(id)),
      statements: String(sessions.statements),
      writes: String(writes),
      connected: sessions.open > 0 || sessions.connections > this.#earlierConnections,
    };
  }
}
