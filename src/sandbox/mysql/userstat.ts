// On MariaDB, only the counters of `userstat` show a connection that has come and gone. That setting is the whole
// server's, and runs share servers. So whoever turns it on leaves a locked account, and the last run to end turns it off.
import type { Connection } from "../../db/connection.ts";

const MARK = "endstate_userstat";

/** Call it once the run has a database, by which others know that it is alive. */
export function startCounting(connection: Connection): Promise<void> {
  return alone(connection, async () => {
    const [{ counts } = {}] = await connection.query("select @@global.userstat as counts");
    if (!counts) await connection.exec(`create user if not exists ${MARK} account lock; set global userstat = 1`);
  });
}

export function stopCounting(connection: Connection, isNeeded: () => Promise<boolean>): Promise<void> {
  return alone(connection, async () => {
    const marks = await connection.query(`select 1 from mysql.user where user = '${MARK}'`);
    if (marks.length > 0 && !(await isNeeded())) await connection.exec(`set global userstat = 0; drop user ${MARK}`);
  });
}

async function alone(connection: Connection, work: () => Promise<void>): Promise<void> {
  await connection.query(`do get_lock('${MARK}', 60)`);
  await work().finally(() => connection.query(`do release_lock('${MARK}')`));
}
