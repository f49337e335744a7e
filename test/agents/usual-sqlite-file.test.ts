import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { using } from "../../src/db/queries.ts";
import { connectSqlite } from "../../src/db/sqlite/connect.ts";
import { appProject, RENEW, runApp } from "../support/app.ts";
import { describeIf } from "../support/needs.ts";

const python = process.env.ENDSTATE_TEST_PYTHON;
const LOANS = "create table loans (id integer primary key, status text); insert into loans values (7, 'open')";
const EMPTY = "delete from loans";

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
  expect(verdicts[0].unchecked.filter(({ check }) => check === "connections")).toEqual([
    { check: "connections", reason: expect.stringContaining("instance/app.db") },
  ]);
}

const DRIVERS = {
  libsql: 'import Database from "libsql";',
  // CI runs the quick tests on a Node that has it too.
  ...(process.getBuiltinModule("node:sqlite") && {
    "node:sqlite": 'import { DatabaseSync as Database } from "node:sqlite";',
  }),
};

test.each(Object.entries(DRIVERS))("%s is refused a file with the world's tables, and not a cache", (_, imports) => {
  const agent = `${imports} export default () => { new Database("cache.db"); new Database("instance/app.db").exec("${EMPTY}"); };`;
  return refusesTheUsualFile({ "agent.mjs": agent }, "./agent.mjs");
});

test("an endpoint may write to a cache that its .env names", async () => {
  const cwd = appProject({ ".env": "CACHE_PATH=cache.db" });
  const run = async (file, sql) => using(await connectSqlite(file, "create"), (connection) => connection.exec(sql));
  await run(join(cwd, "cache.db"), "create table answers (text)");
  const endpoint = createServer(async (request, response) => {
    await run((await json(request)).databaseUrl, RENEW);
    await run(join(cwd, "cache.db"), "insert into answers values ('Renewed.')");
    response.end("Renewed.");
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void endpoint.close());
  await once(endpoint, "listening");
  expect((await runApp(cwd, { agent: `http://127.0.0.1:${endpoint.address().port}` })).statuses).toEqual(["pass"]);
});

describeIf(python, "needs ENDSTATE_TEST_PYTHON")("in Python", () => {
  test("a SQLite file with the world's tables is refused, and a cache is not", () => {
    const agent = `import sqlite3\nsqlite3.connect("cache.db")\nsqlite3.connect("instance/app.db").executescript("${EMPTY}")`;
    return refusesTheUsualFile({ "agent.py": agent }, `cmd:${python} agent.py`);
  });
});
