import { Outage } from "../../base/errors.ts";
import { sleep } from "../../base/timers.ts";
import type { Connection } from "../../db/connection.ts";
import { ignoreRejection } from "../../db/connection.ts";

export interface Sessions {
  readonly open: number;
  /** The ids of those that are in a statement, and of those that are in a transaction. */
  readonly running: readonly number[];
  readonly inTransaction: readonly number[];
  /** How many of each there have been. */
  readonly connections: number;
  readonly statements: number;
}

/** Lends a connection that sees every session. Others need it too, so it is not kept while waiting. */
interface Administrator {
  use<Result>(work: (connection: Connection) => Promise<Result>): Promise<Result>;
}

// The first comment is MariaDB's alone, and the second MySQL's.
const totals = (user: string) => `select
  /*M!100700 total_connections as connections, select_commands + update_commands + other_commands as statements
    from information_schema.user_statistics */
  /*!80000 total_connections as connections, (select sum(count_star) from
    performance_schema.events_statements_summary_by_user_by_event_name e where e.user = u.user) as statements
    from performance_schema.users u */
  where user = '${user}'`;

/** What one user's connections are doing. */
export async function readSessions(connection: Connection, user: string): Promise<Sessions> {
  const sessions = await connection.query(
    `select id as id, command as command from information_schema.processlist where user = '${user}'`,
  );
  // The table innodb_trx would be simpler, but it stops being refreshed while it is polled.
  const [{ Status = "" } = {}] = sessions.length > 0 ? await connection.query("show engine innodb status") : [];
  const active = String(Status)
    .split("\n---TRANSACTION ")
    .flatMap((part) => /^\S+ ACTIVE.*? thread id (\d+)/s.exec(part)?.[1] ?? []);
  const [{ connections = 0, statements = 0 } = {}] = await connection.query(totals(user));
  return {
    open: sessions.length,
    running: sessions.flatMap(({ id, command }) => (command === "Sleep" ? [] : Number(id))),
    inTransaction: sessions.flatMap(({ id }) => (active.includes(String(id)) ? Number(id) : [])),
    connections: Number(connections),
    statements: Number(statements),
  };
}

const GRACE_MS = 1000;
const ENDING_MS = 60_000;

/**
 * Gives statements and transactions that are under way a moment to finish, and then ends their sessions. True if it
 * ended any. One look would not do: the server still shows a statement for a while after it has answered.
 */
export async function endTransactions(server: Administrator, user: string): Promise<boolean> {
  const busy = async () => {
    const { running, inTransaction } = await server.use((admin) => readSessions(admin, user));
    return [...running, ...inTransaction];
  };
  let left = await busy();
  for (const deadline = Date.now() + GRACE_MS; left.length > 0 && Date.now() < deadline; ) {
    await sleep(10);
    const still = await busy();
    left = left.filter((id) => still.includes(id));
  }
  if (left.length > 0) await server.use((admin) => endSessions(admin, user, left));
  return left.length > 0;
}

/** Ends these sessions, or all of the user's, and waits for that, since one may still be about to commit. */
export async function endSessions(connection: Connection, user: string, only?: readonly number[]): Promise<void> {
  const among = async (ids?: readonly number[]) =>
    (await connection.query(`select id as id from information_schema.processlist where user = '${user}'`))
      .map(({ id }) => Number(id))
      .filter((id) => ids?.includes(id) ?? true);
  let left = await among(only);
  for (const id of left) await connection.query(`kill ${id}`).catch(ignoreRejection);
  for (const deadline = Date.now() + ENDING_MS; left.length > 0; left = await among(left)) {
    if (Date.now() > deadline) throw new Outage(`MySQL is slow to end a connection of ${user}.`);
    await sleep(2);
  }
}
