import { existsSync, statSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { EndstateError, messageOf, Outage } from "../../base/errors.ts";
import { unreadable } from "../../base/files/text.ts";
import { type Json, mapFields } from "../../base/json.ts";
import { sleep } from "../../base/timers.ts";
import { type Connection, SqlError, type SqlFault } from "../connection.ts";
import { splitStatements } from "../statements.ts";
import { bytesAsText, exactNumber } from "../values.ts";
import { sqliteDialect } from "./dialect.ts";
import { type Answer, type Request, SqliteProcess, type Stored } from "./process.ts";

const BUSY_WAIT_MS = 10_000;

/** `idle` is `create` without a look at the file, which is then not touched before the first statement that needs it. */
export type OpenMode = "read" | "write" | "create" | "idle";

/** Opens a database file, with foreign keys on. Only `create` makes one that is missing, with a write-ahead log. */
export async function connectSqlite(file: string, mode: OpenMode = "write"): Promise<Connection> {
  try {
    if (mode === "read" || mode === "write") statSync(file);
  } catch (cause) {
    throw unreadable(file, cause);
  }
  const isNew = mode === "create" && !existsSync(file);
  const child = SqliteProcess.shared();
  const handle = child.newHandle();
  let inTransaction = false;
  let closed = false;

  const ask = async (whole: Request, repeatable = true) => {
    let results: Answer["results"] = [];
    const deadline = Date.now() + BUSY_WAIT_MS;
    for (let pause = 2; ; pause = Math.min(pause * 2, 100)) {
      if (closed) throw new Outage(`The connection to ${file} is closed.`);
      const request = whole.op === "query" ? { ...whole, statements: whole.statements.slice(results.length) } : whole;
      const answer = await child.ask(request).catch((error: unknown) => {
        inTransaction = false;
        throw error;
      });
      inTransaction = answer.inTransaction === true;
      results = results.concat(answer.results);
      if (!answer.error) return results;
      const { code, message } = answer.error;
      // SQLite's own wait for a lock would hold up every other connection, the one that has the lock included.
      if (repeatable && /^SQLITE_BUSY(_RECOVERY)?$/.test(code) && Date.now() < deadline) await sleep(pause);
      else if (/^SQLITE_(FULL|IOERR|NOMEM)/.test(code)) throw new Outage(`SQLite failed on ${file}: ${message}`);
      else throw new SqlError(faultOf(code), code, message);
    }
  };

  const connection: Connection = {
    dialect: sqliteDialect,
    async query(sql, parameters = []) {
      // The library would run the first statement and drop the rest without a word.
      if (!isOneStatement(sql)) throw new SqlError("statement", "SQLITE_MISUSE", "Run one statement at a time.");
      return (await connection.batch([[sql, parameters]]))[0] ?? [];
    },
    exec: async (sql) => void (await ask({ op: "exec", handle, sql }, isOneStatement(sql))),
    async batch(given) {
      const statements = given.map(([sql, parameters, unread]) => [sql, parameters.map(toStored), unread] as const);
      const results = given.length === 0 ? [] : await ask({ op: "query", handle, statements });
      return results.map((rows) => rows.map((row) => mapFields(row, toJson)));
    },
    inTransaction: () => inTransaction,
    alive: () => !closed,
    async close() {
      closed = true;
      inTransaction = false;
      await child.ask({ op: "close", handle }).catch(() => {});
    },
  };

  try {
    await ask({ op: "open", handle, path: mode === "read" ? readOnlyUri(file) : file });
    if (mode !== "idle") await connection.query("select count(*) from sqlite_schema");
    await connection.exec("pragma foreign_keys = on");
    if (isNew) await connection.exec("pragma journal_mode = wal");
  } catch (cause) {
    await connection.close();
    throw new EndstateError("backend_unavailable", `${file} cannot be opened with SQLite: ${messageOf(cause)}`, {
      hint: "Name a SQLite database that you may read and that is not encrypted.",
      cause,
    });
  }
  return connection;
}

export const readOnlyUri = (file: string) => `${pathToFileURL(file).href}?mode=ro`;

function isOneStatement(sql: string): boolean {
  return splitStatements(sql, sqliteDialect.lexicon).length === 1;
}

function faultOf(code: string): SqlFault {
  if (code.startsWith("SQLITE_CONSTRAINT")) return "constraint";
  if (/^SQLITE_(MISMATCH|TOOBIG)/.test(code)) return "value";
  return /^SQLITE_(BUSY|LOCKED)/.test(code) ? "contention" : "statement";
}

/** The library binds every number as a float, which a text column would store as "5.0". */
function toStored(value: Json): Stored {
  if (typeof value === "boolean" || (typeof value === "number" && Number.isSafeInteger(value))) return BigInt(value);
  return typeof value === "object" && value !== null ? JSON.stringify(value) : value;
}

function toJson(value: Stored): Json {
  if (typeof value === "bigint") return exactNumber(String(value));
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
  return value === null || typeof value === "string" ? value : bytesAsText(new Uint8Array(value));
}
