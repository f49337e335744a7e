// @module-tag long
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { using } from "../../src/db/queries.ts";
import { connectSqlite } from "../../src/db/sqlite/connect.ts";
import { appProject, RENEW, runApp, SQL, server } from "../support/app.ts";
import { scratch } from "../support/cli.ts";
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

  describeWithPython("or in a pool that pytest made before the trial", () => {
    test.each([
      "psycopg.connect(url, autocommit=True).execute",
      'sqlalchemy.create_engine("postgresql+psycopg://" + url.split("://")[1], isolation_level="AUTOCOMMIT").connect().exec_driver_sql',
    ])("is refused until the trial ends: %s", async (execute) => {
      const url = await scratchPostgres(LOANS);
      const others = { allowed: [], files: [], notes: join(scratch(), "notes"), fix: "" };
      const script = `import psycopg, runpy, sqlalchemy
url = "${url}"
execute = ${execute}
with runpy.run_path("hooks/sitecustomize.py")["start"]():
    try: execute("${EMPTY}")
    except Exception as error: print(error)
print(execute("select id from loans").fetchall())`;
      const env = { ENDSTATE_PINNED: JSON.stringify({ values: {}, closed: {}, others }) };
      expect(execFileSync(python, ["-c", script], { env, encoding: "utf8" })).toMatch(
        /refused a connection.*\[\(7,\)\]/s,
      );
    });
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

describe("an agent that no hook reaches", () => {
  /** An app that drops our hooks, and so is as one in Go or Java. Each turn leaves a line in turns.log. */
  const unhooked = (handler) =>
    appProject(
      {
        "server.mjs": server(`appendFileSync("turns.log", "turn\\n"); ${handler}; return { text: "Done." };`, {
          top: 'import { appendFileSync } from "node:fs";',
        }),
      },
      { app: 'start: "NODE_OPTIONS= node server.mjs", quietSeconds: 0' },
    );
  const turnsIn = (cwd) => readFileSync(join(cwd, "turns.log"), "utf8").match(/turn/g).length;

  test("gets no second trial once it has failed one without connecting, unless that check is off", async () => {
    const cwd = unhooked("");
    const { code, stderr, statuses } = await runApp(cwd, { k: 3 });
    expect([code, stderr, statuses, turnsIn(cwd)]).toEqual([2, expect.stringContaining("usual one"), ["fail"], 1]);
    const resumed = await runApp(cwd, { k: 3, flags: ["--resume", "--allow-unchecked", "database"] });
    expect(resumed.statuses).toEqual(["fail", "fail", "fail"]);
  });

  test("is not passed, and stops the run, if the usual SQLite file changes too", async () => {
    const cwd = unhooked(`await sql("${RENEW}"); new Database("app.db").exec("${EMPTY}")`);
    await using(await connectSqlite(join(cwd, "app.db"), "create"), (usual) => usual.exec(LOANS));
    const { code, stderr, statuses } = await runApp(cwd, { k: 3, flags: ["--concurrency", "1"] });
    expect([code, stderr, statuses, turnsIn(cwd)]).toEqual([2, expect.stringContaining("app.db was written"), [], 1]);
  });
});
