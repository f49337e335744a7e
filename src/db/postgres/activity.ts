// What sessions other than ours are doing in this connection's database.
import { sleep } from "../../base/timers.ts";
import type { Activity } from "../../world/backend.ts";
import type { Connection } from "../connection.ts";
import { prepared } from "./prepared.ts";
import { LOG } from "./watch.ts";

// Autovacuum's sessions have no user.
const OTHERS = `pg_stat_activity where datname = current_database() and pid <> pg_backend_pid() and usename is not null`;
// Before version 15 this count comes late, or not at all.
const SESSIONS = `(select (to_jsonb(d) ->> 'sessions')::bigint from pg_stat_database d
  where datname = current_database() and current_setting('server_version_num')::int >= 150000)`;

// A sequence moves before its transaction commits, and a session that came and went is still counted.
const ACTIVITY = `select count(*) as present, count(*) filter (where state = 'active') as running,
  count(*) filter (where state like 'idle in%') as open, max(state_change)::text as latest, ${SESSIONS} as sessions,
  (select last_value + is_called::int from ${LOG}_position_seq) as writes from ${OTHERS}`;

const GRACE_MS = 300;

/** Gives the way to read what others have done since this call. */
export async function watchActivity(connection: Connection): Promise<() => Promise<Activity>> {
  const [first] = await connection.query(`select ${SESSIONS} as sessions`);
  return async () => {
    const [{ present, running, open, latest, sessions, writes } = {}] = await connection.query(
      ...(await prepared(connection, ACTIVITY)),
    );
    return {
      running: Number(running) > 0,
      inTransaction: Number(open) > 0,
      statements: `${latest} ${sessions} ${writes}`,
      writes: String(writes),
      connected: Number(present) > 0 || sessions === null || sessions !== first?.sessions,
    };
  };
}

/** Gives transactions that are under way a moment to finish, and then ends their sessions. `sessions` are those left. */
export async function endTransactions(connection: Connection): Promise<{ sessions: number; hasEnded: boolean }> {
  const census = `select count(*) as sessions, count(xact_start) as open, now()::text as since from ${OTHERS}`;
  const [{ sessions, open, since = null } = {}] = await connection.query(...(await prepared(connection, census)));
  let hasEnded = false;
  if (open === 0) return { sessions: Number(sessions), hasEnded };
  for (const started = Date.now(); ; await sleep(10)) {
    const isLate = Date.now() - started > GRACE_MS;
    const [left = {}] = await connection.query(
      `select count(*) as sessions, count(case when xact_start < $1 then not $2 or pg_terminate_backend(pid) end) as open
       from ${OTHERS}`,
      [since, isLate],
    );
    if (left.open === 0) return { sessions: Number(left.sessions), hasEnded };
    hasEnded = isLate;
  }
}
