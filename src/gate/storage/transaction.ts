// Round trips are what a commit costs, so statements wait here until one of them needs an answer.
import { Outage } from "../../base/errors.ts";
import { oneAtATime } from "../../base/semaphore.ts";
import {
  type BatchStatement,
  type BoundStatement,
  type Connection,
  type Dialect,
  SqlError,
} from "../../db/connection.ts";
import type { Row } from "../../state/rows.ts";
import type { Sql } from "../ledger/sql.ts";

export class Transaction {
  readonly dialect: Dialect;
  readonly started = Date.now();
  /** Whether each of a tool's statements has a savepoint. A transaction that turns out to need them is run again. */
  readonly savepoints: boolean;
  /** `exec` sends nothing by itself, and queries that are made together travel together. */
  readonly connection: Connection;
  readonly sql: Sql;

  readonly #pooled: Connection;
  readonly #inOrder = oneAtATime();
  #waiting: BatchStatement[] = [];
  #next: Promise<Row[][]> | undefined;
  #failure: unknown;

  constructor(pooled: Connection, savepoints = false) {
    const { dialect, native } = pooled;
    this.#pooled = pooled;
    this.dialect = dialect;
    this.savepoints = savepoints;
    this.defer(dialect.live.begin);
    this.connection = {
      ...pooled,
      dialect: { ...dialect, abortsOnError: dialect.abortsOnError && savepoints },
      inTransaction: () => this.#failure === undefined,
      exec: async (script) => this.defer(...script.split("; ")),
      query: async (text, parameters = []) => (await this.connection.batch([[text, parameters]]))[0] ?? [],
      batch: async (statements) => {
        const from = this.#waiting.length;
        this.#waiting.push(...statements);
        this.#next ??= whenIdle().then(() => {
          this.#next = undefined;
          return this.#send((waiting) => pooled.batch(waiting));
        });
        return (await this.#next).slice(from, from + statements.length);
      },
      native:
        native &&
        (async (query) => {
          await this.#next;
          return this.#send((waiting) => native(query, waiting));
        }),
    };
    this.sql = {
      dialect,
      query: (text, parameters) => this.connection.query(numbered(text, dialect), parameters),
      writeAll: async (all) => this.defer(...all.map(([text, values]) => [numbered(text, dialect), values] as const)),
      commit: () => this.commit(),
    };
  }

  defer(...statements: readonly (BoundStatement | string)[]): void {
    for (const one of statements)
      this.#waiting.push(typeof one === "string" ? [one, [], true] : [one[0], one[1], true]);
  }

  /** Throws what has ended the transaction, which a tool or a rule may have caught. */
  requireAlive(): void {
    if (this.#failure !== undefined) throw this.#failure;
  }

  /** Does nothing the second time. */
  async commit(): Promise<void> {
    if (this.#failure === COMMITTED) return;
    await this.connection.query("commit");
    this.#failure = COMMITTED;
  }

  /** A tool or a rule that wakes up late must not use a connection that has gone on to other work. */
  close(): Promise<void> {
    this.#failure ??= ENDED;
    return this.#inOrder(async () => {
      if (this.#pooled.inTransaction()) await this.#pooled.exec("rollback");
    });
  }

  #send<Result>(send: (waiting: readonly BatchStatement[]) => Promise<Result>): Promise<Result> {
    const waiting = this.#waiting.splice(0);
    return this.#inOrder(async () => {
      this.requireAlive();
      try {
        return await send(waiting);
      } catch (error) {
        const goesOn =
          error instanceof SqlError &&
          error.fault !== "contention" &&
          this.#pooled.inTransaction() &&
          (this.savepoints || !this.dialect.abortsOnError);
        if (!goesOn) this.#failure ??= error;
        throw error;
      }
    });
  }
}

/** Resolves once every promise that is under way has got as far as it can. */
export const whenIdle = () => Promise.resolve().then(() => new Promise((resolve) => process.nextTick(resolve)));

const COMMITTED = new Outage("The transaction has been committed.");
const ENDED = new Outage("The transaction has ended.");

function numbered(text: string, dialect: Dialect): string {
  let position = 0;
  return text.replaceAll("?", () => dialect.parameter(++position));
}

/** For statements that are each a transaction of their own, or part of one that `use` has begun. */
export function sqlOver(
  dialect: Dialect,
  use: <Result>(work: (on: Connection) => Promise<Result>) => Promise<Result>,
): Sql {
  return {
    dialect,
    query: (text, parameters) => use((on) => on.query(numbered(text, dialect), parameters)),
    writeAll: (all) =>
      use(async (on) => void (await on.batch(all.map(([text, values]) => [numbered(text, dialect), values])))),
    async commit() {},
  };
}

export const sqlOn = (connection: Connection): Sql => sqlOver(connection.dialect, (work) => work(connection));
