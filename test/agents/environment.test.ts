import { expect, test } from "vitest";
import { appProject, runApp } from "../support/app.ts";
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
