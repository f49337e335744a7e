// Which databases and users are ours, and which of them an ended run has left.

import { createHash } from "node:crypto";
import { type Connection, ignoreRejection } from "../../db/connection.ts";
import { endSessions } from "./sessions.ts";

// The name is the proof that a database and its user are ours. It holds an id and a checksum of that, and whoever
// uses them holds a lock of that id, which a crash gives back. A user's name has at most 32 characters.
const OUR_NAME = /^endstate_([\da-f]{10})([\da-f]{6})_\d+$/;
const hash = (text: string) => createHash("sha256").update(`endstate sandbox 1 ${text}`).digest("hex");
export const idFor = (name: string) => hash(`held ${name}`).slice(0, 10);
export const nameFor = (id: string, number: number) => `endstate_${id}${hash(id).slice(0, 6)}_${number}`;

/** The second keeps an anonymous local account, which some servers have, from being chosen instead. */
export const accountsOf = (name: string, suffix = "") =>
  ["%", "localhost"].map((host) => `${name}@'${host}'${suffix}`).join();

export async function drop(connection: Connection, name: string): Promise<void> {
  await connection.query(`drop user if exists ${accountsOf(name)}`);
  await endSessions(connection, name);
  await connection.query(`drop database if exists ${name}`);
}

/** The databases and users of all runs, and whether each one's run has ended. */
export async function ourNames(connection: Connection) {
  // Names are listed before locks are read, so a run that starts in between is not taken for a dead one.
  const databases = await connection.query("select schema_name as name from information_schema.schemata");
  const users = await connection.query("select cast(user as char) as name from mysql.user");
  const found = [];
  for (const name of new Set([...databases, ...users].map((row) => String(row.name)))) {
    const [, id] = OUR_NAME.exec(name) ?? [];
    if (!id || !name.startsWith(nameFor(id, 0).slice(0, -1))) continue;
    const [{ free } = {}] = await connection.query(`select is_free_lock('endstate_${id}') as free`);
    found.push({ name, id, isFree: free === 1 });
  }
  return found;
}

/** Drops what crashed runs have left, and what has the id that was just `claimed`. */
export async function dropAbandoned(connection: Connection, claimed?: string): Promise<void> {
  for (const { name, id, isFree } of await ourNames(connection)) {
    if (isFree || id === claimed) await drop(connection, name).catch(ignoreRejection);
  }
}
