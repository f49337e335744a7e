import { createHmac, randomBytes, scryptSync } from "node:crypto";
import { closingOnFailure } from "../../base/clean-up.ts";
import { EndstateError } from "../../base/errors.ts";
import { oneAtATime } from "../../base/semaphore.ts";
import { passwordOf, withoutPassword } from "../../db/address.ts";
import { type Connection, SqlError } from "../../db/connection.ts";
import { connectMysql } from "../../db/mysql/connect.ts";
import { accountsOf, drop, dropAbandoned, nameFor, ourNames } from "./leftovers.ts";
import { endSessions } from "./sessions.ts";
import { startCounting, stopCounting } from "./userstat.ts";

const SPARE_CONNECTIONS = 4;
const DDL = `status where variable_name regexp '^Com_(alter|create|drop|rename|truncate|repair)'
  and variable_name not regexp 'temporary|_user|_role|create_db'`;

/** The server that holds the sandboxes. Each database has a user of its name, who can reach no other. */
export class Server {
  static async connect(url: URL): Promise<Server> {
    const server = new Server(url);
    await closingOnFailure(server, () => server.#check());
    return server;
  }

  readonly url: URL;
  freeConnections = 0;
  readonly #id = randomBytes(5).toString("hex");
  readonly #locks = new Set([this.#id]);
  readonly #inOrder = oneAtATime();
  readonly #created = new Set<string>();
  readonly #key: Buffer;
  #connection: Connection | undefined;
  #isMariadb = false;
  #names = 0;
  #closed = false;

  private constructor(url: URL) {
    this.url = new URL(url);
    this.url.pathname = "";
    this.#key = scryptSync(passwordOf(url) || (process.env.MYSQL_PWD ?? ""), "endstate", 32);
  }

  /** The database of this name, as its own user. Any process with the same `url` arrives at the same password. */
  addressOf(name: string, generation = 0): URL {
    const url = new URL(this.url);
    url.searchParams.delete("password");
    // The prefix satisfies a server's password policy.
    const password = `Es1-${createHmac("sha256", this.#key).update(`${name} ${generation}`).digest("hex").slice(0, 24)}`;
    return Object.assign(url, { username: name, password, pathname: `/${name}` });
  }

  /** Lends the one connection that has the rights of the user in `url`. All our DDL goes through it. */
  use<Result>(work: (connection: Connection) => Promise<Result>): Promise<Result> {
    return this.#inOrder(async () => {
      if (this.#closed && this.#created.size === 0) throw new Error("The MySQL backend is closed.");
      if (!this.#connection?.alive()) {
        this.#connection = await connectMysql(this.url);
        await this.#connection.query("set lock_wait_timeout = 10");
        for (const id of this.#locks) await this.#connection.query(`do get_lock('endstate_${id}', 0)`);
      }
      return work(this.#connection);
    });
  }

  /** The same in one database, unless that has been dropped. Only an administrator is shown every routine. */
  useIn<Result>(name: string, work: (connection: Connection) => Promise<Result>): Promise<Result | undefined> {
    return this.use(async (connection) => {
      const found = await connection.query(`select 1 from information_schema.schemata where schema_name = '${name}'`);
      return found.length > 0 ? connection.exec(`use ${name}`).then(() => work(connection)) : undefined;
    });
  }

  /** Makes an empty database and its user. */
  create(name = nameFor(this.#id, ++this.#names)): Promise<string> {
    return this.use(async (connection) => {
      if (this.#closed) throw new Error("The MySQL backend is closed.");
      this.#created.add(name);
      await connection.exec(`create user ${accountsOf(name, ` identified by '${this.addressOf(name).password}'`)};
        create database ${name}; grant all on ${name}.* to ${accountsOf(name)}`);
      if (this.#isMariadb && this.#created.size === 1) await startCounting(connection);
      return name;
    });
  }

  grant(rights: string, database: string, user: string): Promise<void> {
    return this.use((connection) => connection.exec(`grant ${rights} on ${database}.* to ${accountsOf(user)}`));
  }

  /** Ends the user's connections, and gives it another password. */
  lockOut(name: string, generation: number): Promise<void> {
    return this.use(async (connection) => {
      const { password } = this.addressOf(name, generation);
      await connection.exec(`alter user ${accountsOf(name, ` identified by '${password}'`)}`);
      await endSessions(connection, name);
    });
  }

  /** Takes the names with this id for this process, unless another has them. */
  claim(id: string): Promise<boolean> {
    return this.use(async (connection) => {
      if (this.#locks.has(id)) return false;
      const [{ taken } = {}] = await connection.query(`select get_lock('endstate_${id}', 0) as taken`);
      if (taken !== 1) return false;
      this.#locks.add(id);
      await dropAbandoned(connection, id);
      return true;
    });
  }

  release(id: string): Promise<void> {
    this.#locks.delete(id);
    return this.use((connection) => connection.exec(`do release_lock('endstate_${id}')`));
  }

  /** Stays the same for as long as no one else runs DDL or TRUNCATE. The server counts those for all databases as one. */
  ddlMark(): Promise<number> {
    return this.use(async (connection) => {
      const count = async (scope: string) =>
        (await connection.query(`show ${scope} ${DDL}`)).reduce((sum, { Value }) => sum + Number(Value), 0);
      // A session that ends just then can be missed by one reading.
      return Math.max(await count("global"), await count("global")) - (await count("session"));
    });
  }

  drop(name: string): Promise<void> {
    return this.use(async (connection) => {
      if (this.#created.has(name)) await drop(connection, name);
      this.#created.delete(name);
    });
  }

  /** What cannot be dropped now is dropped by the next run. */
  async close(): Promise<void> {
    this.#closed = true;
    await this.#inOrder(async () => {});
    await Promise.allSettled([...this.#created].reverse().map((name) => this.drop(name)));
    this.#created.clear();
    const connection = this.#connection;
    if (connection?.alive() && this.#isMariadb) {
      await stopCounting(connection, async () => (await ourNames(connection)).some(({ isFree }) => !isFree)).catch(
        () => {},
      );
    }
    await connection?.close();
  }

  async #check(): Promise<void> {
    const refuse = (problem: string, hint: string, cause?: unknown) =>
      new EndstateError(
        "backend_unavailable",
        `MySQL at ${withoutPassword(this.url)} cannot hold sandboxes: ${problem}.`,
        {
          hint: `${hint}, or set \`url\` to another server, such as a local one.`,
          cause,
        },
      );
    const rights = "Use root, or a user with ALL PRIVILEGES ON *.* WITH GRANT OPTION";
    await this.use(async (connection) => {
      const [{ version, free, standby, counts } = {}] = await connection.query(`select version() as version,
        @@max_connections - count(*) as free, @@read_only as standby, @@performance_schema as counts
        from information_schema.processlist where user not like 'endstate\\_%'`);
      const [major = 0, minor = 0] = String(version).split(".").map(Number);
      const isMariadb = /MariaDB/.test(String(version));
      if (isMariadb ? major * 100 + minor < 1007 : major < 8) {
        throw refuse(`it is version ${version}`, "Upgrade to MySQL 8 or MariaDB 10.7");
      }
      if (standby) throw refuse("it is read-only", "Keep it in `from` only");
      if (!isMariadb && !counts) throw refuse("it does not count connections", "Start it with performance_schema on");
      const grants = (await connection.query("show grants")).flatMap(Object.values);
      // Without PROCESS, other users' sessions are hidden and no error says so.
      if (!grants.some((grant) => /(ALL PRIVILEGES|PROCESS).* ON \*\.\* .*WITH GRANT OPTION/.test(grant))) {
        throw refuse("its user may not create a database and a user for each trial", rights);
      }
      this.freeConnections = Number(free) - SPARE_CONNECTIONS;
      this.#isMariadb = isMariadb;
      await dropAbandoned(connection);
    }).catch((cause: unknown) =>
      Promise.reject(cause instanceof SqlError ? refuse(cause.message, rights, cause) : cause),
    );
  }
}
