import { z } from "zod";
import { EndstateError } from "../../base/errors.ts";
import type { Connection } from "../../db/connection.ts";
import { type Sql, select, whole } from "./sql.ts";

export const FIRST_HASH = "0".repeat(64);

/** The statements that lead to each version, from 1. A released step is never edited: add another. */
export const MIGRATIONS: readonly (readonly string[])[] = [
  [
    "CREATE TABLE _endstate_gate_head (id INTEGER PRIMARY KEY, sequence BIGINT NOT NULL, hash TEXT NOT NULL)",
    `INSERT INTO _endstate_gate_head VALUES (1, 0, '${FIRST_HASH}')`,
    `CREATE TABLE _endstate_gate_drafts (
       id TEXT PRIMARY KEY, request_key TEXT NOT NULL UNIQUE, request TEXT NOT NULL, world TEXT NOT NULL,
       agent TEXT NOT NULL,
       status TEXT NOT NULL, entries INTEGER NOT NULL DEFAULT 0, dropped INTEGER NOT NULL DEFAULT 0,
       decisions INTEGER NOT NULL DEFAULT 0, receipt BIGINT, due BIGINT, lease INTEGER NOT NULL DEFAULT 0)`,
    "CREATE INDEX _endstate_gate_due ON _endstate_gate_drafts (due) WHERE due IS NOT NULL",
    `CREATE TABLE _endstate_gate_log (
       draft TEXT NOT NULL, place INTEGER NOT NULL, entry TEXT NOT NULL, reads TEXT NOT NULL,
       PRIMARY KEY (draft, place))`,
    "CREATE TABLE _endstate_gate_receipts (sequence BIGINT PRIMARY KEY, draft TEXT NOT NULL, body TEXT NOT NULL)",
    "CREATE INDEX _endstate_gate_receipts_draft ON _endstate_gate_receipts (draft)",
    `CREATE TABLE _endstate_gate_outbox (
       id TEXT NOT NULL UNIQUE, draft TEXT NOT NULL, place INTEGER NOT NULL, effect TEXT NOT NULL,
       stage TEXT NOT NULL DEFAULT 'intended', tries INTEGER NOT NULL DEFAULT 0, result TEXT, note TEXT,
       refused INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (draft, place))`,
    "CREATE INDEX _endstate_gate_unsent ON _endstate_gate_outbox (draft) WHERE stage IN ('intended', 'attempted')",
    `CREATE TABLE _endstate_gate_scenes (
       draft TEXT NOT NULL, decision INTEGER NOT NULL, given TEXT NOT NULL, PRIMARY KEY (draft, decision))`,
    "CREATE TABLE _endstate_gate_serials (name TEXT PRIMARY KEY, serial BIGINT NOT NULL)",
    // What a commit in progress on Postgres has written. It is empty at every other time.
    "CREATE TABLE _endstate_gate_captured (run BIGINT NOT NULL, name TEXT NOT NULL, sign INTEGER NOT NULL, stored TEXT)",
    "CREATE INDEX _endstate_gate_captured_run ON _endstate_gate_captured (run)",
  ],
  [
    // A commit counts up the rows of the numbered locks that its rules relied on.
    "CREATE TABLE _endstate_gate_locks (stripe INTEGER PRIMARY KEY, commits BIGINT NOT NULL DEFAULT 0)",
    `WITH RECURSIVE stripes (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM stripes WHERE n < 2048)
     INSERT INTO _endstate_gate_locks (stripe) SELECT n FROM stripes`,
    "ALTER TABLE _endstate_gate_outbox ADD COLUMN status TEXT NOT NULL DEFAULT 'sent'",
    "ALTER TABLE _endstate_gate_outbox ADD COLUMN stuck INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE _endstate_gate_outbox ADD COLUMN since BIGINT",
    "ALTER TABLE _endstate_gate_outbox ADD COLUMN tried BIGINT",
    "ALTER TABLE _endstate_gate_outbox ADD COLUMN ruling TEXT",
    // Only a sender's own error says that an attempt failed.
    `UPDATE _endstate_gate_outbox SET stuck = refused, status = CASE
       WHEN refused = 1 THEN 'refused' WHEN stage = 'intended' THEN 'waiting'
       WHEN note LIKE '"It will be tried again:%' AND note NOT LIKE '%No answer came within%'
         AND effect NOT LIKE '%"table":"$calls"%' THEN 'retrying'
       WHEN note IS NULL THEN 'sending' ELSE 'unknown' END
     WHERE stage IN ('intended', 'attempted')`,
    `UPDATE _endstate_gate_outbox SET note = replace(note, 'It will be tried again', 'It may or may not have taken effect')
     WHERE status = 'unknown'`,
    // The next sweep puts a refusal's new status on its receipt.
    `UPDATE _endstate_gate_drafts SET due = 1
     WHERE due IS NULL AND id IN (SELECT draft FROM _endstate_gate_outbox WHERE refused = 1)`,
    // This also stops a gate of version 1 that is still open from sending what now waits for a person.
    "ALTER TABLE _endstate_gate_outbox DROP COLUMN refused",
    "DROP INDEX _endstate_gate_unsent",
    `CREATE INDEX _endstate_gate_unsent ON _endstate_gate_outbox (draft)
     WHERE (status NOT IN ('sent', 'abandoned') OR stuck = 1)`,
    "ALTER TABLE _endstate_gate_drafts ADD COLUMN erased INTEGER NOT NULL DEFAULT 0",
    "CREATE INDEX _endstate_gate_history ON _endstate_gate_drafts (receipt) WHERE erased = 0",
    `CREATE TABLE _endstate_gate_events (
       id TEXT PRIMARY KEY, world TEXT NOT NULL, body TEXT NOT NULL, due BIGINT NOT NULL,
       tries INTEGER NOT NULL DEFAULT 0)`,
  ],
];

export const CREATE_VERSIONS =
  "CREATE TABLE IF NOT EXISTS _endstate_gate_versions (version INTEGER PRIMARY KEY, at TEXT NOT NULL)";

export const hasGateTables = (connection: Connection) =>
  connection.dialect.live.hasTable(connection, "_endstate_gate_versions");

/** Throws if a later release has been here. */
export async function storedVersion(sql: Sql, migrations = MIGRATIONS): Promise<number> {
  const text = "SELECT coalesce(max(version), 0) AS version FROM _endstate_gate_versions";
  const [{ version } = { version: 0 }] = await select(sql, z.object({ version: whole }), text);
  requireKnown(version, migrations);
  return version;
}

export function requireKnown(version: number, migrations = MIGRATIONS): void {
  if (version <= migrations.length) return;
  const problem = `The gate's tables are at version ${version}, and this endstate knows up to ${migrations.length}.`;
  throw new EndstateError("conflict", problem, { hint: "Upgrade endstate. Nothing was changed." });
}

/** Brings the gate's tables to the latest version. Call it in a transaction that no other set-up can overlap. */
export async function migrate(sql: Sql, migrations = MIGRATIONS): Promise<void> {
  const version = await storedVersion(sql, migrations);
  for (const [done, statements] of migrations.entries()) {
    if (done < version) continue;
    for (const statement of statements) await sql.query(statement);
    await sql.query("INSERT INTO _endstate_gate_versions (version, at) VALUES (?, ?)", [
      done + 1,
      new Date().toISOString(),
    ]);
  }
}
