import { EndstateError, Outage } from "../base/errors.ts";
import { Semaphore } from "../base/semaphore.ts";
import type { Connection } from "./connection.ts";
import type { Sql } from "../gate/ledger/sql.ts";

type Pooled = Connection & { alive?(): boolean };

/** Lends out at most `size` connections, in the order they are asked for, and replaces those that fail. */
export class Pool {
  readonly #connect: () => Promise<Pooled>;
  readonly #idle: Pooled[] = [];
  readonly #permits: Semaphore;
  #closed = false;

  constructor(size: number, connect: () => Promise<Pooled>) {
    this.#permits = new Semaphore(size);
    this.#connect = connect;
  }

  async use<Result>(work: (connection: Connection) => Promise<Result>): Promise<Result> {
    const release = await this.#permits.acquire();
    let connection: Pooled | undefined;
    let broken = false;
    try {
      if (this.#closed) throw new EndstateError("bad_option", "The gate is closed.", { hint: "Open it again." });
      do connection = this.#idle.pop();
      while (connection?.alive?.() === false);
      connection ??= await this.#connect();
      return await work(connection);
    } catch (error) {
      broken = error instanceof Outage;
      throw error;
    } finally {
      if (broken || this.#closed || connection?.inTransaction()) await connection?.close();
      else if (connection) this.#idle.push(connection);
      release();
    }
  }

  /** A connection that is lent out is closed when it comes back. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all(this.#idle.splice(0).map((connection) => connection.close()));
  }
}

export function sqlOn(connection: Connection): Sql {
  const query: Sql["query"] = (text, parameters) => {
    let position = 0;
    return connection.query(
      text.replaceAll("?", () => connection.dialect.parameter(++position)),
      parameters,
    );
  };
  return {
    query,
    async writeAll(statements) {
      if (connection.dialect.name === "postgres") {
        const steps = statements.map(([text], at) => `step${at} AS (${text})`);
        await query(
          `WITH ${steps.join(", ")} SELECT`,
          statements.flatMap(([, parameters]) => parameters),
        );
      } else for (const statement of statements) await query(...statement);
    },
  };
}

/** Each statement borrows a connection for itself. */
export function sqlOver(pool: Pool): Sql {
  return {
    query: (text, parameters) => pool.use((connection) => sqlOn(connection).query(text, parameters)),
    writeAll: (statements) => pool.use((connection) => sqlOn(connection).writeAll(statements)),
  };
}
