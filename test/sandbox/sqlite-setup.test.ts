import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { connectSqlite } from "../../src/db/sqlite/connect.ts";
import { sqlite } from "../../src/sandbox/sqlite/index.ts";
import { defineWorld } from "../../src/task/authoring.ts";
import { scratch } from "../support/cli.ts";
import { brief, onSqlite } from "./sql-support.ts";

const { start, startOn, outsider } = onSqlite;

test("migrations run in the order of their numbers, without the parts that undo them", async () => {
  const from = scratch({
    "2_orders.up.sql":
      "\uFEFFcreate table orders (id integer primary key);\r\nCREATE TABLE sqlite_sequence(name,seq);\r\n",
    "2_orders.down.sql": "drop table orders;",
    "10_status/migration.sql":
      "-- migrate:up\nalter table orders add status text;\n-- migrate:down\ndrop table orders;",
    "README.md": "Not SQL.",
  });
  const migrate = async (file) => (await outsider(file)).exec("insert into orders values (1, 'migrated')");
  const { rows } = await startOn(sqlite({ from, migrate }));
  expect(await rows.find("orders")).toEqual([{ id: 1, status: "migrated" }]);
});

test("a database file is copied with what its log holds, and is never written to", async () => {
  const from = join(scratch(), "app.db");
  const app = await connectSqlite(from, "create");
  onTestFinished(() => app.close());
  await app.exec("pragma journal_mode = wal; create table t (id integer primary key); insert into t values (1)");
  const { agent, changes } = await startOn(sqlite({ from }), { task: { given: { t: [{ id: 2 }] } } });
  await agent.exec("delete from t");
  expect(brief(await changes())).toEqual(["delete t 1", "delete t 2"]);
  expect(await app.query("select * from t")).toEqual([{ id: 1 }]);
});

test("a database that the agent replaces with another file is still compared", async () => {
  const { url, changes, agent } = await start("create table t (id integer primary key); insert into t values (1)");
  const other = join(scratch(), "other.db");
  await agent.query("vacuum into ?1", [other]);
  const editor = await connectSqlite(other);
  await editor.exec("insert into t values (2)").finally(() => editor.close());
  writeFileSync(url, readFileSync(other));
  expect(brief(await changes())).toEqual(["insert t 2"]);
});

test("a failing migration names its file and line", async () => {
  await expect(start("create table a (n);\n\ncreate tabel b (n);")).rejects.toMatchObject({
    code: "bad_world",
    message: expect.stringMatching(/schema\.sql:3: .*syntax error, in: create tabel b/),
  });
});

test("options that cannot work are refused", async () => {
  expect(() => sqlite({ schema: "a.sql" })).toThrow('has no option "schema"');
  expect(() => sqlite({ from: undefined })).toThrow("nothing to start `from`");
  await expect(startOn(sqlite({ from: join(scratch(), "none.sql") }))).rejects.toMatchObject({ code: "not_found" });
  await expect(start("-- Nothing yet.")).rejects.toThrow("its database has no tables");
});

test("a settle hook that fails is an outage, and no verdict", async () => {
  const settle = () => Promise.reject(new Error("the queue is down"));
  const { changes } = await start("create table t (n)", { options: { settle } });
  await expect(changes()).rejects.toMatchObject({
    name: "Outage",
    message: "The settle hook failed: the queue is down",
  });
});

test("the files of a process that has ended are removed, and no one else's", async () => {
  const owner = (pid) => JSON.stringify({ version: 1, host: hostname(), pid });
  const backend = onSqlite.backend("create table t (n)");
  const home = scratch({
    "endstate-sqlite-dead/owner.json": owner(spawnSync(process.execPath, ["-v"]).pid),
    "endstate-sqlite-live/owner.json": owner(process.pid),
    "endstate-sqlite-notes/mine.txt": "A folder of the user's own.",
  });
  for (const name of ["TMPDIR", "TEMP"]) vi.stubEnv(name, home);
  onTestFinished(() => vi.unstubAllEnvs());
  await backend.prepare(defineWorld({ name: "app", backend }));
  expect(existsSync(join(home, "endstate-sqlite-dead"))).toBe(false);
  await backend.close();
  expect(readdirSync(home)).toEqual(["endstate-sqlite-live", "endstate-sqlite-notes"]);
});
