import { createHash, randomBytes, randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { EndstateError } from "../../base/errors.ts";
import { oneAtATime } from "../../base/semaphore.ts";
import { withoutPassword } from "../../db/address.ts";
import { type Connection, ignoreRejection, literal, quote } from "../../db/connection.ts";
import { addressOf } from "../../db/postgres/address.ts";
import { connectOnce, connectPostgres, type PostgresConnection } from "../../db/postgres/connect.ts";
import type { Row } from "../../state/rows.ts";
import { closingOnFailure } from "../sql/backend.ts";
import { admit, createLogin } from "./login.ts";
import { configure } from "./settings.ts";

// The name is the proof that a database is ours: unlike a comment, it is there from the instant that the database is.
// It holds a run's id and a checksum of that. While the run lives, it holds an advisory lock on its id.
const OUR_NAME = /^endstate_([\da-f]{14})([\da-f]{8})_\d+$/;
const checksum = (id: string) => createHash("sha256").update(`endstate sandbox 1 ${id}`).digest("hex").slice(0, 8);
const nameFor = (id: string, number: number) => `endstate_${id}${checksum(id)}_${number}`;
const lockOf = (id: string) => [Number.parseInt(id.slice(0, 7), 16), Number.parseInt(id.slice(7), 16)];

/** Starts the name of a database that is held for a running service. Its comment starts with its template's name. */
export const HELD = "endstate_held_";
/** The comment on a database whose trial is over, and that someone's pool is still connected to. */
const LEFT = "endstate: left to its clients";
const COMMENT = (id: string) => `coalesce(shobj_description(${id}, 'pg_database'), '')`;
const LEFT_SESSIONS = `pg_stat_activity where pg_has_role(usesysid, 'usage') and ${COMMENT("datid")} = '${LEFT}'
  and datid in (select oid from pg_database where pg_get_userbyid(datdba) = current_user)`;

const OLDEST_VERSION = 13;
/** One to read a starting state on, and a few for whoever else uses the server. */
const SPARE_CONNECTIONS = 3;

// Runs in other processes, and on other machines, share the server too. So a trial reserves its connections there,
// with an advisory lock for each, which a crash gives back. The locks' first number is beyond any run's id.
const RESERVATION = 0x656e6473;
const TURN = RESERVATION + 1;

/** How many more connections the server and the role allow, given how many are `used` among `sessions`. */
const freeAfter = (used: string) => `(
  select min(most - (select ${used} from (
      select datname ~ '^endstate_([0-9a-f]{22}|held)_' as in_trial, ${COMMENT("datid")} = '${LEFT}' as idle, application_name = 'endstate' as ours,
        coalesce(reserved, 0) as reserved
      from pg_stat_activity left join (select pid, count(*) as reserved from pg_locks
        where locktype = 'advisory' and classid = ${RESERVATION} group by pid) as locks using (pid)
      where datname is not null and usesysid = coalesce(role, usesysid)) as sessions))::int
  from (select null::oid as role, current_setting('max_connections')::int
      - current_setting('superuser_reserved_connections')::int
      - coalesce(current_setting('reserved_connections', true)::int, 0) as most
    union all select oid, rolconnlimit from pg_roles where rolname = current_user and rolconnlimit >= 0 and not rolsuper
  ) as limits)`;

const FACTS = `
select rolname::text as role, rolsuper, rolcreatedb or rolsuper as may_create, pg_is_in_recovery() as standby,
  current_setting('server_version_num')::int / 10000 as version,
  ${freeAfter("1 + count(*) filter (where not (in_trial or ours))")} as free
from pg_roles where rolname = current_user`;

const ROOM = `select
  ${freeAfter("count(*) filter (where idle or not in_trial) + greatest(count(*) filter (where in_trial and not idle), sum(reserved))")} as free,
  (select count(*) from pg_locks where locktype = 'advisory' and classid = ${RESERVATION}) as reserved`;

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
  #login: URL | undefined;
  #version = 0;
  #names = 0;
  #closed = false;

  private constructor(url: URL) {
    this.url = url;
  }

  addressOf(database: string): URL {
    return addressOf(this.url, database);
  }

  /** What an agent is given. A held database outlasts runs, and so cannot have a run's login. */
  addressForAgent(database: string): URL {
    return addressOf(this.#loginFor(database) ?? this.url, database);
  }

  /** Lets agents into a database, where they act as `role`, or else as the role in `url`. */
  async admit(connection: Connection, database: string, role: string | undefined): Promise<void> {
    if (this.#loginFor(database)) await admit(connection, nameFor(this.#id, 0), database, role);
    else if (role) {
      await connection.exec(`set role none; alter role session_user in database ${database} set role ${quote(role)}`);
    }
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
      const [{ free, reserved } = {}] = await connection.query(ROOM);
      if (Number(free) >= SPARE_CONNECTIONS) return true;
      // With no trial under way, there is none to wait for. What is in the way was left open by earlier ones.
      const isAlone = reserved === count;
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
      await connection.exec(`drop database if exists ${database} with (force)`);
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

  #loginFor(database: string): URL | undefined {
    return database.startsWith(HELD) ? undefined : this.#login;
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
    const drop = (connection: PostgresConnection) =>
      connection.exec(`drop database if exists ${database} with (force)`);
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
      if (facts.rolsuper) this.#login = await createLogin(connection, this.url, nameFor(this.#id, 0));
    });
  }
}

function obstacleIn({ role, may_create, standby, version }: Row): { problem: string; hint: string } | undefined {
  const elsewhere = "set `url` to another server, such as a local one.";
  if (Number(version) < OLDEST_VERSION) {
    return { problem: `it is version ${version}`, hint: `Upgrade to ${OLDEST_VERSION} or later, or ${elsewhere}` };
  }
  if (standby) return { problem: "it is a read-only standby", hint: `Keep it in \`from\`, and ${elsewhere}` };
  if (may_create) return undefined;
  return {
    problem: `the role ${role} lacks the CREATEDB right, and each trial needs a database of its own`,
    hint: `Have an administrator run ALTER ROLE ${quote(String(role))} CREATEDB, or ${elsewhere}`,
  };
}

/** Connects without the time limits and the read-only default that a role or a database may carry. */
export async function connectWithoutLimits(
  url: URL,
  connect: (url: URL) => Promise<PostgresConnection> = connectPostgres,
): Promise<PostgresConnection> {
  const connection = await connect(url);
  await closingOnFailure(connection, () =>
    connection.exec(`select set_config(name, '0', false) from unnest(array['statement_timeout', 'lock_timeout',
      'idle_session_timeout', 'idle_in_transaction_session_timeout', 'default_transaction_read_only']) as name
      where current_setting(name, true) is not null`),
  );
  return connection;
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

/** The databases that this role's runs have made. */
async function ownedDatabases(connection: PostgresConnection) {
  const owned = await connection.query(
    `select datname::text as name, ${COMMENT("d.oid")} as comment, d.oid in (select datid from ${LEFT_SESSIONS}) as used
     from pg_database d where pg_get_userbyid(datdba) = current_user and datname ~ '^endstate_[a-z0-9_]+$'`,
  );
  const isAlive = await livingRuns(connection);
  return owned.flatMap((row) => {
    const [name, comment] = [String(row.name), String(row.comment)];
    const id = runOf(name.startsWith(HELD) ? comment.replace(/ .*/s, "") : name);
    return id ? { name, comment, isAlive: isAlive(id), isInUse: row.used === true } : [];
  });
}

/** Drops what this role's earlier runs have left, and the login of the run that is `ending`. */
async function dropAbandoned(connection: PostgresConnection, ending?: string): Promise<void> {
  const drop = (what: string) => connection.exec(`drop ${what}`).catch(ignoreRejection);
  for (const { name, isAlive, isInUse } of await ownedDatabases(connection)) {
    if (!isAlive && !isInUse) await drop(`database if exists ${name} with (force)`);
  }
  // A login stays for as long as a database that it may enter.
  const logins = await connection.query(`select rolname::text as name from pg_roles r where rolname ~ '^endstate_.*_0$'
    and not exists (select from pg_db_role_setting where setrole = r.oid and setdatabase <> 0)`);
  const isAlive = await livingRuns(connection);
  for (const { name } of logins) {
    const id = runOf(String(name));
    if (id && (id === ending || !isAlive(id))) await drop(`role if exists ${name}`);
  }
}

function runOf(name: string): string | undefined {
  const [, id, sum] = OUR_NAME.exec(name) ?? [];
  return id && sum === checksum(id) ? id : undefined;
}

/** Call it after listing names, so that a run that starts in between is not taken for a dead one. */
async function livingRuns(connection: PostgresConnection): Promise<(id: string) => boolean> {
  const locks = await connection.query("select classid, objid from pg_locks where locktype = 'advisory'");
  const held = new Set(locks.map(({ classid, objid }) => `${classid},${objid}`));
  return (id) => held.has(lockOf(id).join());
}
