// A superuser's URL would lead an agent to every database on the server. So a run has a login of its own, which acts
// as that superuser in the trials' databases and can open no other. Postgres has no way to deny one role what PUBLIC
// may do, but it refuses a session whose preloaded library is missing, and that can be set by role and database.
import { randomBytes } from "node:crypto";
import { messageOf } from "../../base/errors.ts";
import { keepPassword } from "../../base/secrets.ts";
import { type Connection, literal, quote } from "../../db/connection.ts";
import { connectPostgres } from "../../db/postgres/connect.ts";
import { configure } from "./settings.ts";

/** The library's name, which the client is shown. */
const REFUSAL = "endstate lets an agent into the databases of trials only";

/** Gives nothing if the server does not let a new role in, as when pg_hba.conf lists its users. */
export async function createLogin(connection: Connection, server: URL, name: string): Promise<URL | undefined> {
  const password = keepPassword(randomBytes(16).toString("hex"));
  const url = Object.assign(new URL(server), { username: name, password });
  // These win over the rest, and are all that the URL of a socket can hold.
  for (const [part, value] of Object.entries({ user: name, password })) {
    if (!url.host || url.searchParams.has(part)) url.searchParams.set(part, value);
  }
  await connection.exec(`create role ${name} superuser login password '${password}';
    alter role ${name} set session_preload_libraries = ${literal(REFUSAL)}`);
  const defaults = await connection.query(`select setting from pg_roles, unnest(rolconfig) as setting
    where rolname = session_user and setting !~ '^session_preload_libraries='`);
  for (const { setting } of defaults) await configure(connection, `role ${name}`, String(setting));

  const [{ database } = {}] = await connection.query("select current_database()::text as database");
  const outside = Object.assign(new URL(url), { pathname: `/${encodeURIComponent(String(database))}` });
  const answer = await connectPostgres(outside).then((opened) => opened.close(), messageOf);
  return answer?.includes(REFUSAL) ? url : undefined;
}

/** Without `role`, the login acts as the role of `connection`. */
export async function admit(connection: Connection, login: string, database: string, role?: string): Promise<void> {
  const [{ owner } = {}] = role ? [] : await connection.query("select current_user::text as owner");
  const alter = `alter role ${login} in database ${database} set`;
  await connection.exec(
    `${alter} session_preload_libraries from current; ${alter} role ${quote(role ?? String(owner))}`,
  );
}
