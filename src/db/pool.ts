import { EndstateError, Outage } from "../base/errors.ts";
import { Semaphore } from "../base/semaphore.ts";
import type { Connection } from "./connection.ts";

/** Lends out at most `size` connections, in the order they are asked for, and replaces those that fail. */
export class Pool {
  readonly #connect: () => Promise<Connection>;
  readonly #idle: Connection[] = [];
  readonly #permits: Semaphore;
  #closed = false;

  constructor(size: number, connect: () => Promise<Connection>) {
    this.#permits = new Semaphore(size);
    this.#connect = connect;
  }

  async use<Result>(work: (connection: Connection) => Promise<Result>): Promise<Result> {
    const release = await this.#permits.acquire();
    let connection: Connection | undefined;
    let broken = false;
    try {
      if (this.#closed) throw new EndstateError("bad_option", "The gate is closed.", { hint: "Open it again." });
      do connection = this.#idle.pop();
      while (connection?.alive() === false);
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
