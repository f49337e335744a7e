import { createHmac, randomBytes, randomInt } from "node:crypto";
import { closingOnFailure } from "../../base/clean-up.ts";
import { EndstateError } from "../../base/errors.ts";
import { oneAtATime } from "../../base/semaphore.ts";
import { sleep } from "../../base/timers.ts";
import { withoutPassword } from "../../db/address.ts";
import type { Connection } from "../../db/connection.ts";
import { addressOf } from "../../db/postgres/address.ts";
import { connectOnce, connectWithoutLimits, type PostgresConnection } from "../../db/postgres/connect.ts";
import { literal, quote } from "../../db/queries.ts";
import { FACTS, obstacleIn, RESERVATION, SHORTAGES, SPARE_CONNECTIONS, TURN } from "./capacity.ts";
import {
  dropAbandoned,
  dropDatabase,
  HELD,
  LEFT,
  LEFT_SESSIONS,
  lockOf,
  nameFor,
  ownedDatabases,
} from "./leftovers.ts";
import { admit, createLogin, grantTemplate, loginUrl, mayLogIn } from "./login.ts";
import { configure } from "./settings.ts";

/** The server that holds the sandboxes. It creates and drops databases, and writes to none that it did not create. */
export class Server {
  static async connect(url: URL): Promise<Server> {
    const server = new Server(url);
    await closingOnFailure(server, () => server.#check());
    return server;
  }

  readonly url: URL;
  /** How many connections the trials of all runs may have between them. */
  freeConnections = 0;
  readonly #id = randomBytes(7).toString("hex");
  readonly #inOrder = oneAtATime();
  readonly #inLine = oneAtATime();
  readonly #created = new Set<string>();
  readonly #turns = new Set<number>();
  readonly #dropping = new Map<string, Promise<void>>();
  #connection: PostgresConnection | undefined;
  /** What agents connect as, where the server lets us make one. */
  #login: { readonly url: URL; readonly name: string; readonly serverSecret: string } | undefined;
  #version = 0;
  #names = 0;
  #closed = false;

  private constructor(url: URL) {
    this.url = url;
  }

  addressOf(database: string): URL {
    return addressOf(this.url, database);
  }

  /** What an agent is given. A held database outlasts runs, and so has a login of its own name. */
  addressForAgent(database: string): URL {
    const isHeld = this.#login && database.startsWith(HELD);
    const held = isHeld && loginUrl(this.url, database, this.#heldPassword(database));
    return addressOf(held || (this.#login?.url ?? this.url), database);
  }

  /** The role that agents act as in the copies of a template, unless it is the one in `url`. */
  async roleIn(template: Connection, agentRole: string | undefined, definitions: string): Promise<string | undefined> {
    const login = this.#login?.name;
    if (!login) return agentRole;
    return this.#inOrder(() => grantTemplate(template, login, { agentRole, definitions, version: this.#version }));
  }

  /** For a database that this process holds. An earlier holder may have left one. */
  createHeldLogin(database: string): Promise<void> {
    return this.#use(async (connection) => {
      if (!this.#login) return;
      await dropAbandoned(connection);
      const [left] = await connection.query("select from pg_roles where rolname = $1", [database]);
      const [holder, password] = [this.#login.name, this.#heldPassword(database)];
      if (left) await connection.exec(`grant ${holder} to ${database}; alter role ${database} password '${password}'`);
      else await createLogin(connection, database, password, `in role ${holder}`);
    });
  }

  /** Lets agents into a database, where they act as `role`, or else as the role in `url`. */
  async admit(connection: Connection, database: string, role: string | undefined): Promise<void> {
    if (!role) return;
    if (this.#login) await admit(connection, database.startsWith(HELD) ? database : this.#login.name, database, role);
    else
      await connection.exec(`set role none; alter role session_user in database ${database} set role ${quote(role)}`);
  }

  /** Waits until the server has `count` connections that no trial has reserved. Returns the way to give them back. */
  async reserve(count: number): Promise<() => void> {
    const first = randomInt(2 ** 30);
    const each = (call: string) =>
      `select ${call}(${RESERVATION}, n) from generate_series(${first}, ${first + count - 1}) n`;
    const [lock, unlock] = [each("pg_advisory_lock_shared"), each("pg_advisory_unlock_shared")];
    // Locking before counting keeps two runs from both taking the last room.
    const attempt = async (connection: PostgresConnection) => {
      if (this.#closed) throw new Error("The Postgres backend is closed.");
      await connection.exec(lock);
      const shortages = await connection.query(SHORTAGES);
      if (shortages.length === 0) return true;
      // With no trial under way, there is none to wait for. What is in the way was left open by earlier ones.
      const isAlone = shortages.every(({ reserved }) => reserved === count);
      await connection.exec(isAlone ? `select pg_terminate_backend(pid) from ${LEFT_SESSIONS}` : unlock);
      return isAlone;
    };
    await this.#inLine(async () => {
      while (!(await this.#use(attempt))) await sleep(randomInt(25, 75));
    });
    return () => void this.#use((connection) => connection.exec(unlock)).catch(() => {});
  }

  /** Waits until no one else, in any process, has this turn. Returns the way to end it. */
  async takeTurn(id: number): Promise<() => void> {
    const attempt = async (connection: PostgresConnection) => {
      if (this.#closed) throw new Error("The Postgres backend is closed.");
      // A session may take its own lock again.
      if (this.#turns.has(id)) return false;
      const [{ taken } = {}] = await connection.query(`select pg_try_advisory_lock(${TURN}, $1) as taken`, [id]);
      if (taken) this.#turns.add(id);
      return taken;
    };
    while (!(await this.#use(attempt))) await sleep(randomInt(25, 75));
    return () =>
      void this.#use((connection) => connection.query(`select pg_advisory_unlock(${TURN}, $1)`, [id]))
        .catch(() => {})
        .finally(() => this.#turns.delete(id));
  }

  /** `options` follow the template in `create database`. `settings` are `name=value`, which a copy does not inherit. */
  create(template: string, { options = "", settings = [] as readonly string[] } = {}): Promise<string> {
    return this.#use(async (connection) => {
      if (this.#closed) throw new Error("The Postgres backend is closed.");
      const name = this.#newName();
      const strategy = this.#version >= 15 ? await strategyFor(connection, template) : "";
      this.#created.add(name);
      await connection.exec(`create database ${name} template ${quote(template)} ${strategy} ${options}`);
      for (const setting of settings) await configure(connection, `database ${name}`, setting);
      return name;
    });
  }

  /** No one may be connected to it. Without `to`, it gets a name that has never been used. */
  rename(database: string, to = this.#newName()): Promise<string> {
    return this.#use(async (connection) => {
      if (this.#closed) throw new Error("The Postgres backend is closed.");
      await connection.exec(`alter database ${database} rename to ${to}`);
      this.#created.delete(database);
      this.#created.add(to);
      return to;
    });
  }

  /** Drops a database of ours, and gives its name and its comment to another. */
  replace(database: string, fresh: string): Promise<void> {
    return this.#use(async (connection) => {
      const comment = (await ownedDatabases(connection)).find(({ name }) => name === database)?.comment ?? "";
      await connection.exec(`comment on database ${fresh} is ${literal(comment)}`);
      await dropDatabase(connection, database);
      await connection.exec(`alter database ${fresh} rename to ${database}`);
      this.#created.delete(fresh);
    });
  }

  comment(database: string, text: string): Promise<void> {
    return this.#use((connection) => connection.exec(`comment on database ${database} is ${literal(text)}`));
  }

  /** While it is left, a database that someone is connected to is not dropped, by this run or a later one. */
  leaveToClients(database: string, isLeft: boolean): Promise<void> {
    return this.comment(database, isLeft ? LEFT : "");
  }

  /** The comment on a database that a living process holds. */
  heldComment(database: string): Promise<{ template: string; rest: string } | undefined> {
    return this.#use(async (connection) => {
      const found = (await ownedDatabases(connection)).find(({ name, isAlive }) => name === database && isAlive);
      const [template = "", rest = ""] = found?.comment.split(/ (.*)/s) ?? [];
      return found && { template, rest };
    });
  }

  configure(database: string, settings: readonly string[]): Promise<void> {
    return this.#use(async (connection) => {
      for (const setting of settings) await configure(connection, `database ${database}`, setting);
    });
  }

  /** Keeps everyone out of a template, because it cannot be copied while anyone is connected. */
  closeToConnections(database: string): Promise<void> {
    return this.#use(async (connection) => {
      await connection.exec(`alter database ${database} allow_connections false`);
      const others = "select pg_terminate_backend(pid) from pg_stat_activity where datname = $1 and usename = user";
      await connection.query(others, [database]);
    });
  }

  /** A drop waits for a checkpoint. On connections of their own, drops share one, and copying need not wait for it. */
  drop(database: string): Promise<void> {
    const dropping =
      this.#dropping.get(database) ?? this.#drop(database).finally(() => this.#dropping.delete(database));
    this.#dropping.set(database, dropping);
    return dropping;
  }

  /** What cannot be dropped now is dropped by the next run. */
  async close(): Promise<void> {
    this.#closed = true;
    await this.#inOrder(async () => {});
    if (this.#created.size > 0) await this.#use((connection) => this.#spareThoseInUse(connection)).catch(() => {});
    await Promise.allSettled([...this.#created].map((database) => this.drop(database)));
    // An application that a crashed run had left may have held on to its database until this run ended it.
    if (this.#connection?.alive()) await dropAbandoned(this.#connection, this.#id).catch(() => {});
    await this.#connection?.close();
  }

  #newName(): string {
    return nameFor(this.#id, ++this.#names);
  }

  /** The same in every process, and from one `up` to the next. */
  #heldPassword(database: string): string {
    return createHmac("sha256", this.#login?.serverSecret ?? "")
      .update(database)
      .digest("hex")
      .slice(0, 32);
  }

  async #spareThoseInUse(connection: PostgresConnection): Promise<void> {
    const inUse = async () =>
      (await ownedDatabases(connection)).filter(({ name, isInUse }) => isInUse && this.#created.has(name));
    if ((await inUse()).length === 0) return;
    // The sessions of a process that has just been stopped take a moment to end.
    await sleep(200);
    for (const { name } of await inUse()) this.#created.delete(name);
  }

  async #drop(database: string): Promise<void> {
    if (!this.#created.has(database)) return;
    const drop = (connection: PostgresConnection) => dropDatabase(connection, database);
    // The server may have no connection to spare.
    const own = await connectWithoutLimits(this.url, connectOnce).catch(() => undefined);
    await (own ? drop(own).finally(() => own.close()) : this.#use(drop));
    this.#created.delete(database);
  }

  #use<Result>(work: (connection: PostgresConnection) => Promise<Result>): Promise<Result> {
    return this.#inOrder(async () => {
      if (!this.#connection?.alive() && !(this.#closed && this.#created.size === 0)) {
        this.#connection = await connectWithoutLimits(this.url);
        await this.#connection.query("select pg_advisory_lock_shared($1, $2)", lockOf(this.#id));
      }
      if (!this.#connection) throw new Error("The Postgres backend is closed.");
      return work(this.#connection);
    });
  }

  #check(): Promise<void> {
    return this.#use(async (connection) => {
      const [facts = {}] = await connection.query(FACTS);
      this.#version = Number(facts.version);
      this.freeConnections = Number(facts.free) - SPARE_CONNECTIONS;
      const obstacle = obstacleIn(facts);
      if (obstacle) {
        const message = `Postgres at ${withoutPassword(this.url)} cannot hold sandboxes: ${obstacle.problem}.`;
        throw new EndstateError("backend_unavailable", message, { hint: obstacle.hint });
      }
      await dropAbandoned(connection);
      if (!facts.rolsuper) return;
      const [name, password] = [nameFor(this.#id, 0), randomBytes(16).toString("hex")];
      const url = loginUrl(this.url, name, password);
      await createLogin(connection, name, password);
      const [{ secret } = {}] = await connection.query(`select concat(rolpassword, system_identifier) as secret
        from pg_authid, pg_control_system() where rolname = session_user`);
      if (await mayLogIn(connection, url)) this.#login = { url, name, serverSecret: String(secret) };
    });
  }
}

/** Copying files costs two checkpoints, which are slow when they reach the disk. The default logs every page instead. */
async function strategyFor(connection: PostgresConnection, template: string): Promise<string> {
  const [facts] = await connection.query(
    `select case when current_setting('fsync') = 'off' then true
       when has_database_privilege($1::text, 'connect') then pg_database_size($1::name) > 64e6 end as files`,
    [template],
  );
  return facts?.files ? "strategy file_copy" : "";
}
