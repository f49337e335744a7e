// @module-tag long
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import Database from "libsql";
import mysql from "mysql2/promise";
import pg from "pg";
import { expect, onTestFinished, test, vi } from "vitest";
import { defineWorld } from "../../src/index.ts";
import { testSuite } from "../../src/testing/index.ts";
import { onMysql, onPostgres, onSqlite } from "../sandbox/sql-support.ts";
import { scratch } from "../support/cli.ts";
import { describeWithMysql, queryMysql, scratchMysql } from "../support/mysql.ts";
import { describeWithPostgres, queryPostgres, scratchPostgres } from "../support/postgres.ts";

const SCHEMA = "create table notes (id integer primary key, text text)";
const oneNote = [{ insert: "notes", with: { text: "hello" } }];

/** A suite, and a developer's own database in DATABASE_URL. */
function besideOwnDatabase() {
  const file = join(scratch(), "development.db");
  const own = new Database(file);
  own.exec(SCHEMA);
  vi.stubEnv("DATABASE_URL", file);
  const suite = testSuite(defineWorld({ name: "notes", backend: onSqlite.backend(SCHEMA) }));
  onTestFinished(async () => {
    vi.unstubAllEnvs();
    await suite.close();
  });
  return { suite, file, ownNotes: () => own.prepare("select * from notes").all() };
}

function addNote() {
  const database = new Database(process.env.DATABASE_URL);
  database.exec("insert into notes (text) values ('hello')");
  database.close();
}

test("agents that run at once each find their own trial's database in DATABASE_URL", async () => {
  const { suite, file, ownNotes } = besideOwnDatabase();
  const waiting = [];
  const agent = async () => {
    await new Promise((resolve) => waiting.push(resolve) === 2 && waiting.map((go) => go()));
    addNote();
    return "Noted.";
  };
  const task = { id: "note", user: { says: "Note this." }, expect: oneNote };

  expect(await suite.assertPasses(task, { agent, k: 2, concurrency: 2 })).toHaveLength(2);
  expect([process.env.DATABASE_URL, ownNotes()]).toEqual([file, []]);
});

test("a .env loader does not lead checked code, or its children, back to the usual database", async () => {
  const { suite, file, ownNotes } = besideOwnDatabase();
  await suite.assertChanges({ expect: oneNote }, ({ databaseUrl }) => {
    process.env.DATABASE_URL = file;
    addNote();
    expect(execFileSync(process.execPath, ["-p", "process.env.DATABASE_URL"]).toString().trim()).toBe(databaseUrl);
  });

  expect(ownNotes()).toEqual([]);
});

const ADD = "insert into notes values (1, 'hello')";

async function refusesEarlierPool(engine, pool, ownNotes) {
  const suite = testSuite(defineWorld({ name: "notes", backend: engine.backend(SCHEMA) }));
  onTestFinished(() => Promise.all([suite.close(), pool.end()]));
  // One is open before the trial, and the next opens in it.
  await pool.query("select 1");
  for (const _ of [1, 2]) {
    const checked = suite.assertChanges({ expect: [] }, async ({ db }) => {
      await db.notes.count();
      await pool.query(ADD).catch(() => {});
    });
    await expect(checked).rejects.toThrow("was refused, since it is not the trial's");
  }
  expect(await ownNotes()).toEqual([]);
  await pool.query(ADD);
}

describeWithPostgres("a Postgres pool from before the trial", () => {
  test("is refused, and works again afterwards", async () => {
    const connectionString = await scratchPostgres(SCHEMA);
    const ownNotes = () => queryPostgres(connectionString, "select from notes");
    await refusesEarlierPool(
      onPostgres,
      new pg.Pool({ connectionString }).on("error", () => {}),
      ownNotes,
    );
  });
});

describeWithMysql("a MySQL pool from before the trial", () => {
  test("is refused, and works again afterwards", async () => {
    const { url } = await scratchMysql(SCHEMA);
    await refusesEarlierPool(onMysql, mysql.createPool(url), () => queryMysql(url, "select 1 from notes"));
  });
});

test("a write through a SQLite file that was open before the trial passes no check", async () => {
  const { suite, file } = besideOwnDatabase();
  const earlier = new Database(file);
  await expect(suite.assertChanges({ expect: [] }, () => earlier.exec(ADD))).rejects.toThrow(
    "development.db was written",
  );
});

test("what a function agent puts off until after its reply counts", async () => {
  const { suite } = besideOwnDatabase();
  const agent = () => {
    addNote();
    setTimeout(addNote, 50_000);
    return "Noted.";
  };
  const task = { id: "note", user: { says: "Note this." }, expect: oneNote };
  await expect(suite.assertPasses(task, { agent })).rejects.toThrow("passed 0 of 1");
});
