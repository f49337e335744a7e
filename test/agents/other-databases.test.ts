// @module-tag long
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { connectSqlite } from "../../src/db/sqlite/connect.ts";
import { appProject, RENEW, runApp, SQL } from "../support/app.ts";
import { describeWithMysql, queryMysql, scratchMysql } from "../support/mysql.ts";
import { describeIf } from "../support/needs.ts";
import { describeWithPostgres, queryPostgres, scratchPostgres } from "../support/postgres.ts";

const python = process.env.ENDSTATE_TEST_PYTHON;
const describeWithPython = describeIf(python, "needs ENDSTATE_TEST_PYTHON, with psycopg");

const LOANS = "create table loans (id integer primary key, status text); insert into loans values (7, 'open')";
const EMPTY = "delete from loans";
const refusalOf = (name) => [{ check: "connections", reason: expect.stringContaining(name) }];

/** It does the task on the trial's database, and hides that `stray` has failed. */
const alsoRuns = (stray, engine = "sqlite") =>
  `${SQL[engine]} export default async () => { await sql("${RENEW}"); try { ${stray} } catch {} return "Done."; };`;

describeWithPostgres("a Postgres address in an agent's code", () => {
  const run = (url, env) => {
    const agent = alsoRuns(`await new pg.Pool({ connectionString: "${url}" }).query("${EMPTY}");`, "postgres");
    return runApp(appProject({ "agent.mjs": agent }, { engine: "postgres" }), { agent: "./agent.mjs", env });
  };

  test("is refused, and the trial is not checked", async () => {
    const url = await scratchPostgres(LOANS);
    const { verdicts } = await run(url);
    expect(await queryPostgres(url, "select id from loans")).toEqual([{ id: 7 }]);
    expect(verdicts[0].unchecked).toEqual(refusalOf(new URL(url).pathname.slice(1)));
  });

  test("is reached once the user lists its database", async () => {
    const url = await scratchPostgres(LOANS);
    const { verdicts } = await run(url, { ENDSTATE_KEEP_ENV: new URL(url).pathname.slice(1) });
    expect([await queryPostgres(url, "select from loans"), verdicts[0].unchecked ?? []]).toEqual([[], []]);
  });

  describeWithPython("or in a Python migration tool's config", () => {
    test("stops the run with the fix", async () => {
      const url = await scratchPostgres(LOANS);
      const files = { "migrate.py": `import psycopg\npsycopg.connect("${url}", autocommit=True).execute("${EMPTY}")` };
      const backend = `migrate: ${JSON.stringify(`${python} migrate.py`)}`;
      const { code, stderr } = await runApp(appProject(files, { engine: "postgres", backend }));
      expect([code, stderr]).toEqual([2, expect.stringMatching(/refused a connection.*DATABASE_URL/s)]);
      expect(await queryPostgres(url, "select id from loans")).toEqual([{ id: 7 }]);
    });
  });
});

describeWithMysql("a MySQL address in an agent's code", () => {
  test("is refused", async () => {
    const { name, url } = await scratchMysql(LOANS);
    const agent = alsoRuns(`await (await import("mysql2/promise")).createPool("${url}").query("${EMPTY}");`);
    const { verdicts } = await runApp(appProject({ "agent.mjs": agent }), { agent: "./agent.mjs" });
    expect(await queryMysql(url, "select id from loans")).toEqual([{ id: 7 }]);
    expect(verdicts[0].unchecked).toEqual(refusalOf(name));
  });
});

async function refusesTheUsualFile(files, agent) {
  const cwd = appProject({ ...files, "instance/README": "" });
  for (const [file, sql] of [
    ["instance/app.db", LOANS],
    ["cache.db", "create table answers (text)"],
  ]) {
    const connection = await connectSqlite(join(cwd, file), "create");
    await connection.exec(sql).finally(() => connection.close());
  }
  const usual = readFileSync(join(cwd, "instance/app.db"));
  const { verdicts } = await runApp(cwd, { agent });
  expect(readFileSync(join(cwd, "instance/app.db")).equals(usual)).toBe(true);
  expect(verdicts[0].unchecked.filter(({ check }) => check === "connections")).toEqual(refusalOf("instance/app.db"));
}

test("a SQLite file with the world's tables is refused, and a cache is not", () => {
  const stray = `new Database("cache.db"); new Database("instance/app.db").exec("${EMPTY}");`;
  return refusesTheUsualFile({ "agent.mjs": alsoRuns(stray) }, "./agent.mjs");
});

describeWithPython("in Python", () => {
  test("a SQLite file with the world's tables is refused, and a cache is not", () => {
    const agent = `import sqlite3\nsqlite3.connect("cache.db")\nsqlite3.connect("instance/app.db").executescript("${EMPTY}")`;
    return refusesTheUsualFile({ "agent.py": agent }, `cmd:${python} agent.py`);
  });
});
