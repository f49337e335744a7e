import type { Client, CustomTypesConfig, DatabaseError } from "pg";
import { closingOnFailure } from "../../base/clean-up.ts";
import { EndstateError, messageOf, Outage, systemCode } from "../../base/errors.ts";
import type { Json } from "../../base/json.ts";
import { redact } from "../../base/secrets.ts";
import { sleep } from "../../base/timers.ts";
import { withoutPassword } from "../address.ts";
import { type Connection, ownClients, SqlError, type SqlFault } from "../connection.ts";
import { exactNumber, inUtc, parseExactly } from "../values.ts";
import { parseAddress } from "./address.ts";
import { OUTPUT_SETTINGS } from "./capture.ts";
import { postgresDialect } from "./dialect.ts";
import { pipelineOn } from "./pipeline.ts";

export interface PostgresConnection extends Connection {
  /** Runs a `copy … from stdin` statement on rows in its text format. */
  copyIn(statement: string, data: string): Promise<void>;
}

const SLOT_WAIT_MS = 60_000;

/** A server that is full is often so for a moment only, as while another run's trial ends. */
export async function waitingForSlot<Result>(attempt: () => Promise<Result>): Promise<Result> {
  const deadline = Date.now() + SLOT_WAIT_MS;
  for (let pause = 20; ; pause = Math.min(pause * 2, 500)) {
    try {
      return await attempt();
    } catch (error) {
      const { cause = error } = error instanceof Error ? error : {};
      // pg_dump gives the words, and not the code.
      const isFull =
        systemCode(cause) === "53300" || /too many (clients|connections)|connection slots/.test(messageOf(cause));
      if (!isFull || Date.now() > deadline) throw error;
      await sleep(pause * (0.5 + Math.random()));
    }
  }
}

/** Throws an EndstateError, without the password, if the server cannot be reached or says no. */
export function connectPostgres(address: string | URL, name = "endstate", { shared = false } = {}) {
  return waitingForSlot(() => connectOnce(parseAddress(String(address)), name, shared));
}

export async function connectOnce(url: URL, name = "endstate", shared = false): Promise<PostgresConnection> {
  const { default: pg } = await import("pg");
  const named = new URL(url);
  named.searchParams.set("application_name", name);
  const client = new pg.Client({ connectionString: named.href, connectionTimeoutMillis: 15_000, keepAlive: true });
  ownClients.add(client);
  let alive = true;
  let inTransaction = false;
  const hungUp = () => {
    alive = false;
  };
  client.on("error", hungUp).on("end", hungUp);
  try {
    await client.connect();
    if (!shared) await client.query(OUTPUT_SETTINGS.join(";"));
  } catch (cause) {
    await client.end().catch(() => {});
    throw unreachable(url, cause);
  }
  client.connection.on("readyForQuery", ({ status }: { status: string }) => {
    inTransaction = status !== "I";
  });

  const guarded = async <Result>(work: () => Promise<Result>) => {
    try {
      return await work();
    } catch (cause) {
      const code = systemCode(cause) ?? "";
      if (!(cause instanceof pg.DatabaseError) || /^(08(?!P01)|53|57P|58)/.test(code)) {
        inTransaction &&= cause instanceof pg.DatabaseError && cause.severity === "ERROR";
        throw new Outage(redact(`Postgres at ${withoutPassword(url)} failed: ${messageOf(cause)}`), { cause });
      }
      // An error arrives before the word on whether the transaction is still open.
      await client.query("").catch(() => {});
      throw new SqlError(faultOf(cause), code, [cause.message, cause.detail].filter(Boolean).join(". "), { cause });
    }
  };

  const pipeline = pipelineOn(client, pg, jsonTypes(pg.types));
  const batch: Connection["batch"] = (statements) => guarded(() => pipeline.batch(statements));

  return {
    dialect: postgresDialect,
    query: async (text, parameters = []) => (await batch([[text, parameters]]))[0] ?? [],
    batch,
    native: (query, before = []) => guarded(() => pipeline.native(query, before)),
    exec: (script) => guarded(async () => void (await client.query(script))),
    copyIn: (statement, data) => guarded(() => copyIn(client, pg.Query, statement, data)),
    inTransaction: () => alive && inTransaction,
    alive: () => alive,
    close: () => client.end().catch(() => {}),
  };
}

function faultOf({ code = "", routine }: DatabaseError): SqlFault {
  // A row that a policy of row security does not let in.
  if (routine === "ExecWithCheckOptions") return "constraint";
  // P0001 is a trigger's `raise exception`, and 428C9 a write to a generated column.
  if (/^(23|44|P0001|P0004|428C9)/.test(code)) return "constraint";
  if (code.startsWith("22")) return "value";
  return /^(40|55P03|57014)/.test(code) ? "contention" : "statement";
}

/** Results as JSON. The driver's own parsers make Dates, which lose microseconds, and round big numbers in JSON. */
function jsonTypes(types: typeof import("pg").types): CustomTypesConfig {
  const { BOOL, INT2, INT4, INT8, OID, FLOAT4, FLOAT8, JSONB, TIMESTAMP, TIMESTAMPTZ } = types.builtins;
  const parsers = new Map<number, (text: string) => Json>([
    [BOOL, (text) => text === "t"],
    [TIMESTAMP, (text) => text.replace(" ", "T")],
    [TIMESTAMPTZ, inUtc],
  ]);
  for (const type of [INT2, INT4, INT8, OID, FLOAT4, FLOAT8]) parsers.set(type, exactNumber);
  for (const type of [types.builtins.JSON, JSONB]) parsers.set(type, parseExactly);
  // Arrays of booleans, small integers, text and UUIDs.
  for (const type of [1000, 1005, 1007, 1009, 1015, 2951]) parsers.set(type, types.getTypeParser(type));
  return { getTypeParser: (type: number) => parsers.get(type) ?? String };
}

function copyIn(client: Client, Query: typeof import("pg").Query, statement: string, data: string): Promise<void> {
  return new Promise((resolve, reject) => {
    const query = Object.assign(new Query(statement), {
      handleCopyInResponse(wire: { sendCopyFromChunk(chunk: Buffer): void; endCopyFrom(): void }) {
        wire.sendCopyFromChunk(Buffer.from(data));
        wire.endCopyFrom();
      },
    });
    query.on("end", () => resolve()).on("error", reject);
    client.query(query);
  });
}

function unreachable(url: URL, cause: unknown): EndstateError {
  const code = systemCode(cause) ?? "";
  const reason = messageOf(cause) || code;
  const hints: [boolean, string][] = [
    [
      code.startsWith("28") || /password/i.test(reason),
      "Check the user and the password, in the URL or in PGPASSWORD.",
    ],
    [code === "3D000", "Name a database that exists, such as postgres, at the end of the URL."],
    [code === "53300", "Close other connections, lower --concurrency, or raise max_connections."],
    [/ssl|certificate/i.test(reason), "Check sslmode in the URL."],
  ];
  const hint = hints.find(([applies]) => applies)?.[1] ?? "Start the server, or correct the host and port in the URL.";
  const message = redact(`Cannot connect to Postgres at ${withoutPassword(url)}: ${reason}`);
  return new EndstateError("backend_unavailable", message, { hint, cause });
}

/** Connects without the time limits and the read-only default that a role or a database may carry. */
export async function connectWithoutLimits(
  url: URL,
  connect: (url: URL) => Promise<PostgresConnection> = connectPostgres,
): Promise<PostgresConnection> {
  const connection = await connect(url);
  await closingOnFailure(connection, () =>
    connection.exec(`select set_config(name, '0', false) from unnest(array['statement_timeout', 'lock_timeout',
      'idle_session_timeout', 'idle_in_transaction_session_timeout', 'default_transaction_read_only']) as name
      where current_setting(name, true) is not null`),
  );
  return connection;
}
