// A pg client for one call of a tool, inside a transaction that is not the tool's to end.

import type { Pool, PoolClient } from "pg";
import { EndstateError } from "../../base/errors.ts";
import { isRecord } from "../../base/json.ts";
import { oneAtATime } from "../../base/semaphore.ts";
import { isRefusal } from "../../world/refusal.ts";
import type { SqlQuery, SqlSession } from "../../world/tool.ts";
import { refusalOr } from "../access.ts";
import { SqlError } from "../connection.ts";
import { splitStatements } from "../statements.ts";
import { postgresLexicon } from "./catalog.ts";
import { hidingIn } from "./hiding.ts";
import { withCheckedSettings } from "./set-config.ts";

/** Takes the place of a `pg.Pool`, and of a client that was taken from one. */
export type SqlClient = Pool & Pick<PoolClient, "release">;

const PLAIN =
  /^(\(|(select|insert|update|delete|merge|with|values|table|call|do|lock|show|explain|notify|declare|fetch|move|close|savepoint|release)\b|rollback\s+(\w+\s+)?to\b|set\s+(local|constraints)\b)/i;

const SESSION_LOCK = /\bpg_(try_)?advisory_(un)?lock(_shared)?(?=\s*\()/gi;

/**
 * The tool's writes commit after it has returned, so a lock has to last until then, and neither a lock nor a setting
 * may stay on the connection. To unlock is to try for the lock that is held, which answers true.
 */
async function untilCommit(session: SqlSession, query: SqlQuery, recover: boolean): Promise<unknown> {
  const names = new Map<string, string>();
  const text = withCheckedSettings(query.text).replace(SESSION_LOCK, (name, tries, un, shared = "") => {
    const other = `pg_${tries || un ? "try_" : ""}advisory_xact_lock${shared}`.toLowerCase();
    names.set(other, name.toLowerCase());
    return other;
  });
  const result = await session.run({ ...query, text }, recover);
  if (names.size === 0 || !isRecord(result) || !Array.isArray(result.rows) || query.rowMode) return result;
  const renamed = (row: object) =>
    Object.fromEntries(Object.entries(row).map(([name, value]) => [names.get(name) ?? name, value]));
  return Object.assign(result, { rows: result.rows.map(renamed) });
}

const misuse = (problem: string, hint: string) => new EndstateError("bad_world", `A sqlTool ${problem}.`, { hint });
const completed = (command: string) => ({ command, rowCount: null, oid: 0, rows: [], fields: [] });

/** A tool may pass an error on to the agent. Code that looks for the columns of a key still finds them. */
function withoutDetail(error: unknown): unknown {
  if (isRecord(error) && typeof error.detail === "string") {
    Object.assign(error, { detail: error.detail.replace(/(contains |\)=)\(.*\)/s, "$1(…)") });
  }
  return error;
}

/** One that the tool has begun, which is a savepoint. */
interface OwnTransaction {
  readonly savepoint: string;
  aborted?: boolean;
  readOnly?: boolean;
  /** Another of the tool's clients has written meanwhile, which a rollback would take back too. */
  shared?: boolean;
}

/** Runs `work`. If it throws because the database said no, however it has wrapped that error, that is a Refusal. */
export async function withClient(session: SqlSession, work: (client: SqlClient) => unknown): Promise<unknown> {
  const { default: pg } = await import("pg");
  const inOrder = oneAtATime();
  const open = new Map<object, OwnTransaction>();
  let begun = 0;
  let failure: unknown;
  let tangled = false;
  let ended = false;

  async function end(client: object, commit: boolean) {
    const own = open.get(client);
    open.delete(client);
    if (!own || (commit && !own.aborted && !own.readOnly)) return completed("COMMIT");
    tangled ||= own.shared === true;
    await session.run({ text: `rollback to ${own.savepoint}` }, false);
    return completed(commit && !own.aborted ? "COMMIT" : "ROLLBACK");
  }

  async function runOne(client: object, query: SqlQuery): Promise<unknown> {
    const { text } = query;
    const own = open.get(client);
    const hiding = hidingIn(text);
    if (hiding) {
      const hint = "Leave the triggers on, and build no SQL inside SQL.";
      throw misuse(`used ${hiding} in a way that could hide its writes`, hint);
    }
    if (PLAIN.test(text)) {
      if (!/^select\b/i.test(text)) for (const other of open.values()) other.shared ||= other !== own;
      if (own) own.aborted = true;
      // Outside a transaction, a statement that fails leaves the next one free to run.
      const result = await untilCommit(session, query, !own);
      if (own) own.aborted = false;
      failure = /^rollback/i.test(text) ? failure : undefined;
      return result;
    }
    if (/^(commit|end|rollback|abort)\b/i.test(text)) return end(client, /^(commit|end)/i.test(text));
    if (/^(begin|start|set\s+(transaction|session\s+characteristics))\b/i.test(text)) {
      if (/serializable|repeatable/i.test(text)) session.isolate?.();
      const begins = !own && !/^set/i.test(text);
      if (begins) {
        const savepoint = `endstate_tool_${++begun}`;
        await session.run({ text: `savepoint ${savepoint}` }, false);
        open.set(client, { savepoint });
      }
      const current = open.get(client);
      // It may be all that keeps a query tool from writing. Going back to the savepoint ends it.
      if (current && /read\s+only/i.test(text)) {
        current.readOnly = true;
        await session.run({ text: "set transaction read only" }, false);
      }
      return completed(begins ? "BEGIN" : "SET");
    }
    if (/^set\b/i.test(text))
      return runOne(client, { ...query, text: text.replace(/^set(\s+session)?\b/i, "set local") });
    throw misuse(
      `ran ${text.split(/\s/, 1).join().toUpperCase()}, whose effect cannot be checked`,
      "Write rows with INSERT, UPDATE and DELETE.",
    );
  }

  async function run(client: object, given: string | SqlQuery, values: unknown): Promise<unknown> {
    if (ended) throw misuse("ran a query after it had returned", "Await every query inside `run`.");
    const config = typeof given === "string" ? { text: given } : given;
    if ("submit" in config) throw misuse("used a cursor or a stream", "Use client.query(text, values).");
    // A statement's name would outlive the transaction.
    const query = {
      rowMode: config.rowMode,
      types: config.types,
      values: Array.isArray(values) ? values : config.values,
    };
    const results: unknown[] = [];
    for (const { sql } of splitStatements(config.text, postgresLexicon))
      results.push(await runOne(client, { ...query, text: sql }));
    return results.length > 1 ? results : (results[0] ?? completed(""));
  }

  // ORMs tell a pool by its class.
  function newClient(): SqlClient {
    const client = new pg.Pool();
    const answer = <Value>(promise: Promise<Value>, callback: unknown, ...more: unknown[]) =>
      typeof callback === "function"
        ? void promise.then(
            (value) => callback(null, value, ...more),
            (error) => callback(error),
          )
        : promise;
    const query = (given: string | SqlQuery, values?: unknown, callback: unknown = values) => {
      const running = inOrder(() => run(client, given, values)).catch((error: unknown) => {
        if (!(error instanceof SqlError) || error.code !== "25P02") failure = error;
        throw error instanceof SqlError ? withoutDetail(error.cause) : error;
      });
      return answer(running, callback);
    };
    const connect = (callback?: unknown) => answer(Promise.resolve(newClient()), callback, () => {});
    const close = (callback?: unknown) => answer(Promise.resolve(), callback);
    // Prisma takes a pool from another copy of pg for a pool's options. The pool that it then makes must lead here too.
    return Object.assign(client, { Client: newClient, query, connect, end: close, release() {} });
  }

  try {
    const result = await work(newClient());
    // What was begun and never committed is lost, as it is on a connection of its own.
    await inOrder(async () => {
      for (const client of [...open.keys()].reverse()) await end(client, false);
    });
    if (!tangled) return result;
    throw misuse(
      "rolled back one client's transaction while another client wrote",
      "Run its transactions one after another.",
    );
  } catch (error) {
    throw failure === undefined || isRefusal(error) ? error : refusalOr(failure);
  } finally {
    await inOrder(async () => {
      ended = true;
    });
  }
}
