// Which databases and logins are ours, and which of them an ended run has left.
import { createHash } from "node:crypto";
import { ignoreRejection, SqlError } from "../../db/connection.ts";
import type { PostgresConnection } from "../../db/postgres/connect.ts";

// The name is the proof that a database is ours: unlike a comment, it is there from the instant that the database is.
// It holds a run's id and a checksum of that. While the run lives, it holds an advisory lock on its id.
const OUR_NAME = /^endstate_([\da-f]{14})([\da-f]{8})_\d+$/;
const checksum = (id: string) => createHash("sha256").update(`endstate sandbox 1 ${id}`).digest("hex").slice(0, 8);
export const nameFor = (id: string, number: number) => `endstate_${id}${checksum(id)}_${number}`;
export const lockOf = (id: string) => [Number.parseInt(id.slice(0, 7), 16), Number.parseInt(id.slice(7), 16)];

/** Starts the name of a database that is held for a running service. Its comment starts with its template's name. */
export const HELD = "endstate_held_";
/** The comment on a database whose trial is over, and that someone's pool is still connected to. */
export const LEFT = "endstate: left to its clients";
export const COMMENT = (id: string) => `coalesce(shobj_description(${id}, 'pg_database'), '')`;
export const LEFT_SESSIONS = `pg_stat_activity where pg_has_role(usesysid, 'usage') and ${COMMENT("datid")} = '${LEFT}'
  and datid in (select oid from pg_database where pg_get_userbyid(datdba) = current_user)`;

/** Two runs cannot change at once who may set a parameter. */
export const LOCK_SETTINGS = "lock pg_parameter_acl in share row exclusive mode";

/** The databases that this role's runs have made. */
export async function ownedDatabases(connection: PostgresConnection) {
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

/** Ends its sessions too. */
export async function dropDatabase(connection: PostgresConnection, name: string): Promise<void> {
  const drop = (how = "") => connection.exec(`drop database if exists ${name} ${how}`);
  await drop("with (force)").catch(async (error: unknown) => {
    if (!(error instanceof SqlError && error.code === "42501")) throw error;
    // Only a superuser may force autovacuum out. A plain drop ends it for anyone, but ends no other session.
    await drop().catch(() => drop("with (force)"));
  });
}

/** Drops what this role's earlier runs have left, and the login of the run that is `ending`. */
export async function dropAbandoned(connection: PostgresConnection, ending?: string): Promise<void> {
  for (const { name, isAlive, isInUse } of await ownedDatabases(connection)) {
    if (!isAlive && !isInUse) await dropDatabase(connection, name).catch(ignoreRejection);
  }
  // A login stays for as long as a database that it may enter.
  const unused = (condition: string) =>
    connection.query(`select rolname::text as name, to_regclass('pg_parameter_acl') is not null as "maySet" from pg_roles r
      where ${condition} and not exists (select from pg_db_role_setting where setrole = r.oid and setdatabase <> 0)`);
  const logins = await unused("rolname ~ '^endstate_.*_0$'");
  const isAlive = await livingRuns(connection);
  for (const { name, maySet } of logins) {
    const id = runOf(String(name));
    if (!id || (id !== ending && isAlive(id))) continue;
    const revoke = maySet ? `${LOCK_SETTINGS}; revoke all on parameter session_replication_role from ${name};` : "";
    await connection.exec(`${revoke} drop role ${name}`).catch(ignoreRejection);
  }
  // A held database's login is a member of its holder's.
  const orphans = await unused(`rolname ~ '^${HELD}[a-z0-9_]+$' and rolbypassrls and not rolinherit
    and not exists (select from pg_auth_members where member = r.oid)`);
  for (const { name } of orphans) await connection.exec(`drop role ${name}`).catch(ignoreRejection);
}

export function runOf(name: string): string | undefined {
  const [, id, sum] = OUR_NAME.exec(name) ?? [];
  return id && sum === checksum(id) ? id : undefined;
}

/** Call it after listing names, so that a run that starts in between is not taken for a dead one. */
async function livingRuns(connection: PostgresConnection): Promise<(id: string) => boolean> {
  const locks = await connection.query("select classid, objid from pg_locks where locktype = 'advisory'");
  const held = new Set(locks.map(({ classid, objid }) => `${classid},${objid}`));
  return (id) => held.has(lockOf(id).join());
}
