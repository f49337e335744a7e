// @module-tag long
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loopbackServer } from "../services/support.ts";
import { appProject, runApp, server } from "../support/app.ts";
import { describeIf } from "../support/needs.ts";
import { describeWithPostgres, postgresUrl } from "../support/postgres.ts";
import { ONLY_CANCEL, runShop } from "./support.ts";

// These are only printed: nothing connects to them.
const REAL = {
  DATABASE_URL: "postgresql+asyncpg://app@real.example/real",
  REPORTING: "mysql://app@real.example/real",
  DSN: "host=real.example dbname=real",
  CONNECTION: "Server=real.example;Database=real;",
  QUEUE: "redis://real.example",
  PGDATABASE: "real",
  MYSQL_DATABASE: "real",
  SHOP_DB_NAME: "real",
};
const OTHERS = { DB_POOL_SIZE: "5", HOME_PAGE: "https://shop.example/db" };

/** It loads .env as dotenv does with `override`, and says what it then has. */
const agent = `import { readFileSync } from "node:fs";
import { parseEnv } from "node:util";
Object.assign(process.env, parseEnv(readFileSync(".env", "utf8")));
const names = ${JSON.stringify([...Object.keys({ ...REAL, ...OTHERS }), "DIRECT_URL", "GREETING"])};
export default ({ databaseUrl }) => JSON.stringify({ databaseUrl, ...Object.fromEntries(names.map((name) => [name, process.env[name] || undefined])) });`;
const files = { "agent.mjs": agent, ".env": "DIRECT_URL=postgres://app@real.example/real\nGREETING=hello\n" };

test("in a memory world, no variable or .env file names a database, unless it is kept by name", async () => {
  const env = { ...REAL, ...OTHERS, ENDSTATE_KEEP_ENV: "QUEUE" };
  const { transcripts } = await runShop("./agent.mjs", { files, env, args: ONLY_CANCEL });
  expect(JSON.parse(transcripts[0].entries[1].text)).toEqual({ ...OTHERS, GREETING: "hello", QUEUE: REAL.QUEUE });
});

test.each([
  ["Prisma", { "prisma/schema.prisma": "" }, /^file:.*database\.db$/],
  ["SQLAlchemy", { "requirements.txt": "SQLAlchemy==2.0" }, /^sqlite:\/\/\/.*database\.db$/],
  [
    "its own .env",
    { ".env": "DATABASE_URL=sqlite+aiosqlite:///./real.db" },
    /^sqlite\+aiosqlite:\/\/\/.*database\.db$/,
  ],
])("a SQLite file is spelled as %s wants it", async (_, more, spelling) => {
  const { replies } = await runApp(appProject({ ...files, ...more }), { agent: "./agent.mjs" });
  expect(JSON.parse(replies[0]).DATABASE_URL).toMatch(spelling);
});

describeWithPostgres("on Postgres", () => {
  test("each variable for that engine leads to the trial's database, and the rest lead nowhere", async () => {
    const { replies } = await runApp(appProject(files, { engine: "postgres" }), { agent: "./agent.mjs", env: REAL });
    const { databaseUrl, ...seen } = JSON.parse(replies[0]);
    const name = new URL(databaseUrl).pathname.slice(1);
    expect(name).not.toBe(new URL(postgresUrl).pathname.slice(1));
    expect(seen).toEqual({
      DATABASE_URL: databaseUrl.replace("postgresql:", "postgresql+asyncpg:"),
      DIRECT_URL: databaseUrl,
      DSN: databaseUrl,
      PGDATABASE: name,
      SHOP_DB_NAME: name,
      GREETING: "hello",
    });
  });
});

const SHOWS = server("return { text: process.env.DATABASE_URL + ' ' + process.env.DIRECT_URL };");
const REAL_FILES = "DATABASE_URL=real.db\nDIRECT_URL=real.db\n";
const BOTH_THE_TRIALS = /^(.*database\.db) \1$/;

describeIf(process.platform !== "win32", "needs a POSIX shell")("an app keeps the trial's database", () => {
  test.each([
    ["its start script sources .env", { ".env": REAL_FILES }, 'start: "set -a; . ./.env; node server.mjs"'],
    ["the file is in a folder below", { "config/.env": REAL_FILES }, 'start: "set -a; . config/.env; node server.mjs"'],
    [
      "the file is in a folder above",
      { ".env": REAL_FILES, "apps/api/README": "" },
      'cwd: "apps/api", start: "set -a; . ../../.env; node ../../server.mjs"',
    ],
  ])("when %s", async (_, more, app) => {
    const { replies } = await runApp(appProject({ "server.mjs": SHOWS, ...more }, { app }));
    expect(replies).toEqual([expect.stringMatching(BOTH_THE_TRIALS)]);
  });

  test("in a child that it gives an environment of its own, as an MCP client does", async () => {
    const child = `process.loadEnvFile(); console.log(process.env.DATABASE_URL, process.env.DIRECT_URL)`;
    const handler = `const { execFileSync } = await import("node:child_process");
      return { text: String(execFileSync(process.execPath, ["-e", "${child}"], { env: {} })).trim() };`;
    const { replies } = await runApp(appProject({ "server.mjs": server(handler), ".env": REAL_FILES }));
    expect(replies).toEqual([expect.stringMatching(BOTH_THE_TRIALS)]);
  });
});

describeIf(spawnSync("python3", ["-V"]).status === 0, "needs python3")("a store whose address was emptied", () => {
  const clients = (port) => ({
    "client.mjs": `import { connect } from "node:net";
      connect(${port}, "127.0.0.1").on("error", ({ message }) => console.log(message)).on("connect", () => process.exit(console.log("reached")));`,
    "client.py": `import socket\ntry: socket.create_connection(("127.0.0.1", ${port})); print("reached")\nexcept OSError as error: print(error)`,
  });

  test.each([
    ["cmd:node client.mjs", (port) => ({ REDIS_URL: `redis://127.0.0.1:${port}` }), /the store in REDIS_URL/],
    ["cmd:python3 client.py", (port) => ({ REDIS_HOST: "127.0.0.1", REDIS_PORT: port }), /the store in REDIS_HOST/],
    ["cmd:node client.mjs", (port) => ({ BROKER: `amqp://127.0.0.1:${port}`, ENDSTATE_KEEP_ENV: "BROKER" }), /reached/],
  ])("is not reached by a client's fallback, unless it is kept: %s", async (agent, env, reply) => {
    const { port } = new URL((await loopbackServer()).url);
    const { replies } = await runApp(appProject(clients(port)), { agent, env: env(port) });
    expect(replies).toEqual([expect.stringMatching(reply)]);
  });
});

test("a migration command gets the variables that an app would, and its failure says why", async () => {
  const migrate = `import Database from "libsql";
    process.loadEnvFile();
    new Database(process.env.DIRECT_URL).exec("create table fines (id integer primary key)");`;
  const files = {
    "migrate.mjs": migrate,
    ".env": REAL_FILES,
    "server.mjs": server(`return sql("select * from fines").then(() => "Hi");`),
  };
  const cwd = appProject(files, { backend: 'migrate: "node migrate.mjs"' });
  expect((await runApp(cwd)).replies).toEqual(["Hi"]);
  expect(existsSync(join(cwd, "real.db"))).toBe(false);

  const failed = await runApp(appProject({}, { backend: 'migrate: "echo no such revision && exit 3"' }));
  expect([failed.code, failed.stderr]).toEqual([2, expect.stringMatching(/code 3.*no such revision/s)]);
});
