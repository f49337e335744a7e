// The defaults that a database or a role gives its sessions, as `name=value`.
import { type Connection, ignoreRejection } from "../../db/connection.ts";
import { quote, transaction } from "../../db/queries.ts";

/** What `alter database … set` has given the database that this connection is to. */
export async function settingsOf(connection: Connection): Promise<string[]> {
  const rows = await connection.query(
    `select unnest(setconfig) as setting from pg_db_role_setting s join pg_database d on d.oid = s.setdatabase
     where d.datname = current_database() and s.setrole = 0`,
  );
  return rows.map(({ setting }) => String(setting)).filter((text) => !text.startsWith("default_transaction_read_only"));
}

/** `target` follows `alter`, as in `database shop`. */
export async function configure(connection: Connection, target: string, setting: string): Promise<void> {
  const [name = "", value = ""] = setting.split(/=(.*)/s);
  // Only a superuser may make some settings, and another server may not know them.
  await transaction(connection, async () => {
    // Going through the session keeps a list, such as a search path, from being quoted as one item.
    await connection.query("select set_config($1, $2, true)", [name, value]);
    await connection.exec(`alter ${target} set ${name.split(".").map(quote).join(".")} from current`);
  }).catch(ignoreRejection);
}
