import type { ConnectionOptions, QueryResult } from "mysql2/promise";
import { EndstateError, messageOf, Outage } from "../../base/errors.ts";
import { withoutBrackets } from "../../base/hosts.ts";
import { isRecord, type Json } from "../../base/json.ts";
import { importOptional } from "../../base/optional.ts";
import { redact } from "../../base/secrets.ts";
import { sleep } from "../../base/timers.ts";
import type { Row } from "../../state/rows.ts";
import { databaseOf, passwordOf, withoutPassword } from "../address.ts";
import { type Connection, ownClients, SqlError, type SqlFault } from "../connection.ts";
import { oneByOne } from "../queries.ts";
import { splitStatements } from "../statements.ts";
import { bytesAsText } from "../values.ts";
import { parseMysqlAddress, userOf } from "./address.ts";
import { mysqlDialect } from "./dialect.ts";

const SLOT_WAIT_MS = 60_000;
const IN_TRANSACTION = 1;
const TOO_MANY_CONNECTIONS = 1040;
/** A full disk, no memory, a shutdown, a killed connection. */
const OUTAGES = [1021, 1037, 1041, 1053, 1114, 1927];

// MySQL caches a table's next id for a day unless it is told not to.
const SESSION = `set time_zone = '+00:00', autocommit = 1, wait_timeout = 2000000, sql_safe_updates = 0,
  sql_select_limit = 18446744073709551615, group_concat_max_len = 16777216, sql_quote_show_create = 1
  /*!80000 , information_schema_stats_expiry = 0, max_execution_time = 0 */ /*M!100101 , max_statement_time = 0 */`;

const numberOf = (error: unknown) => (isRecord(error) ? Number(error.errno) : Number.NaN);

/** Throws an EndstateError, without the password, if the server cannot be reached or says no. */
export async function connectMysql(address: string | URL): Promise<Connection> {
  const url = typeof address === "string" ? parseMysqlAddress(address) : address;
  const client = await clientFor(url);
  ownClients.add(Reflect.get(client, "connection"));
  let alive = true;
  let inTransaction = false;
  const hungUp = () => {
    alive = false;
  };
  client.on("error", hungUp).on("end", hungUp);

  const rowsOf = (result: QueryResult): Row[] => {
    if (!Array.isArray(result)) inTransaction = (result.serverStatus & IN_TRANSACTION) !== 0;
    // A procedure gives a list of results.
    const rows: unknown[] = Array.isArray(result) ? (Array.isArray(result[0]) ? result[0] : result) : [];
    return rows.filter(isRecord).map((row) => Object.fromEntries(Object.entries(row).map(asJson)));
  };

  const query = async (sql: string, parameters: readonly Json[] = []) => {
    try {
      const values = parameters.map((value) => (value && typeof value === "object" ? JSON.stringify(value) : value));
      return rowsOf((await (values.length > 0 ? client.execute(sql, values) : client.query(sql)))[0]);
    } catch (cause) {
      const state = isRecord(cause) && !cause.fatal ? String(cause.sqlState ?? "") : "";
      if (state === "" || state.startsWith("08") || OUTAGES.includes(numberOf(cause))) {
        hungUp();
        client.destroy();
        throw new Outage(redact(`MySQL at ${withoutPassword(url)} failed: ${messageOf(cause)}`), { cause });
      }
      // A deadlock ends the transaction, and an error does not say so.
      await client.query("do 0").then(([result]) => rowsOf(result), hungUp);
      throw new SqlError(faultOf(state, numberOf(cause)), String(numberOf(cause)), messageOf(cause), { cause });
    }
  };
  await query(SESSION);
  await query("set session transaction isolation level repeatable read");

  return {
    dialect: mysqlDialect,
    query,
    async exec(script) {
      for (const { sql } of splitStatements(script, mysqlDialect.lexicon)) await query(sql);
    },
    batch: (statements) => oneByOne(statements, query),
    inTransaction: () => alive && inTransaction,
    alive: () => alive,
    close: async () => (alive ? client.end().catch(() => {}) : client.destroy()),
  };
}

const asJson = ([name, value]: [string, unknown]) => [name, value instanceof Uint8Array ? bytesAsText(value) : value];

function faultOf(state: string, number: number): SqlFault {
  // 45 is a trigger's signal. Then a column without a default, a CHECK, and two for a write to a generated column.
  if (/^(23|44|45)/.test(state) || [1644, 1364, 3819, 3105, 1906].includes(number)) return "constraint";
  // A label that an ENUM lacks, text that its character set lacks, and two for text that cannot be compared with it.
  if (state.startsWith("22") || [1265, 1366, 1267, 3988, 1525].includes(number)) return "value";
  // A lock wait, a deadlock, a killed statement, and a table that was altered under a snapshot.
  return [1205, 1213, 1317, 1412].includes(number) ? "contention" : "statement";
}

async function clientFor(url: URL) {
  const { default: driver } = await importOptional("MySQL", "mysql2", () => import("mysql2/promise"));
  const deadline = Date.now() + SLOT_WAIT_MS;
  for (;;) {
    try {
      return await driver.createConnection(optionsFor(url));
    } catch (cause) {
      if (numberOf(cause) !== TOO_MANY_CONNECTIONS || Date.now() > deadline) throw unreachable(url, cause);
      await sleep(100 + 200 * Math.random());
    }
  }
}

function optionsFor(url: URL): ConnectionOptions {
  const parameter = (...names: string[]) => names.map((name) => url.searchParams.get(name)).find(Boolean) ?? undefined;
  const ssl = parameter("ssl-mode", "sslmode", "sslaccept", "ssl") ?? "disabled";
  return {
    host: withoutBrackets(url.hostname),
    port: Number(url.port || 3306),
    socketPath: parameter("socket", "socketPath", "unix_socket"),
    user: userOf(url),
    password: passwordOf(url) || process.env.MYSQL_PWD,
    database: databaseOf(url) || undefined,
    ...(!/^(disabled?|prefer(red)?|false)$/i.test(ssl) && {
      ssl: { rejectUnauthorized: !/^(required?|accept_invalid_certs)$/i.test(ssl) },
    }),
    // Without TLS, MySQL's login needs the server's key, which only someone on the network could swap.
    allowPublicKeyRetrieval:
      ["localhost", "127.0.0.1", "[::1]"].includes(url.hostname) || parameter("allowPublicKeyRetrieval") === "true",
    charset: "utf8mb4",
    // With the second, a function's name would be a reserved word, which it is not for the `mysql` client.
    flags: ["-LOCAL_FILES", "-IGNORE_SPACE"],
    connectTimeout: 15_000,
    maxPreparedStatements: 50,
    dateStrings: true,
    jsonStrings: true,
    supportBigNumbers: true,
  };
}

function unreachable(url: URL, cause: unknown): EndstateError {
  const hints = new Map([
    [1044, "Grant the user rights on that database."],
    [1045, "Check the user and the password, in the URL or in MYSQL_PWD."],
    [1049, "Name a database that exists at the end of the URL."],
    [TOO_MANY_CONNECTIONS, "Close other connections, lower --concurrency, or raise max_connections."],
  ]);
  const hint =
    hints.get(numberOf(cause)) ?? "Start the server, or correct the host and port. For TLS, add ?ssl-mode=required.";
  const message = redact(`Cannot connect to MySQL at ${withoutPassword(url)}: ${messageOf(cause)}`);
  return new EndstateError("backend_unavailable", message, { hint, cause });
}
