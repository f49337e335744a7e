// @module-tag long
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { spelledLike } from "../../src/db/address.ts";
import { postgres } from "../../src/sandbox/postgres/index.ts";
import { sqlite } from "../../src/sandbox/sqlite/index.ts";
import { endstate, scratch } from "../support/cli.ts";
import { describeWithPostgres, postgresUrl, queryPostgres, scratchPostgres } from "../support/postgres.ts";
import { brief, newRole, onPostgres, onSqlite, sqlFile } from "./sql-support.ts";

const step = (name) => `create table if not exists steps (name text); insert into steps values ('${name}');`;
const MYSQL = "CREATE TABLE `orders` (`id` int NOT NULL AUTO_INCREMENT, PRIMARY KEY (`id`)) ENGINE=InnoDB;";

describe("a folder loads in its tool's order", () => {
  test.each([
    ["plain files", ["schema.sql", "indexes.sql", "data.sql"], [], {}],
    ["numbered files", ["2_data.sql", "10_schema.sql"], ["10_schema.down.sql"], {}],
    ["steps", ["step1_seed.sql", "step2_tables.sql"], [], {}],
    [
      "Flyway",
      [
        "beforeMigrate.sql",
        "B1_1__all.sql",
        "z/V1.2__b.sql",
        "a/V1_10__c.sql",
        "V2__d.sql",
        "R__views.sql",
        "afterMigrate.sql",
      ],
      ["V1__a.sql", "V1.1__a.sql", "U2__d.sql", "afterClean.sql"],
      {},
    ],
    [
      "Prisma",
      ["migrations/20231231120000_a/migration.sql", "migrations/20240101_b/migration.sql"],
      ["sql/find.sql"],
      { "migrations/migration_lock.toml": "" },
    ],
    [
      "Drizzle",
      ["0001_b.sql", "0001_a.sql"],
      ["0002_dropped.sql"],
      { "meta/_journal.json": '{"entries":[{"tag":"0001_b"},{"tag":"0001_a"}]}' },
    ],
    [
      "dbmate or Supabase",
      ["roles.sql", "migrations/1_a.sql", "migrations/2_b.sql", "data.sql"],
      ["schema.sql", "tests/a.sql"],
      {},
    ],
    [
      "sqitch",
      ["deploy/users@v1.sql", "deploy/app/flips.sql", "deploy/users.sql"],
      ["revert/users.sql", "verify/users.sql"],
      {
        "sqitch.plan":
          "%project=x\n\nusers 2024 A <a@b> # one\napp/flips [users] 2024 A <a@b>\n@v1 2024 A <a@b>\n\nusers [users@v1] 2024 A <a@b>\n",
      },
    ],
  ])("%s", async (_, order, leftOut, others) => {
    const from = scratch({
      ...Object.fromEntries([...order, ...leftOut].map((name) => [name, step(name)])),
      ...others,
    });
    const { rows } = await onSqlite.startOn(sqlite({ from }));
    expect((await rows.find("steps")).map(({ name }) => name)).toEqual(order);
  });

  test("and so does a repeated --from", async () => {
    const cwd = scratch({ "a.sql": "create table orders (id int primary key, status text);", "b.sql": step("b") });
    const { code, stdout } = await endstate(["init", "evals", "--from", "a.sql", "--from", "file:b.sql"], { cwd });
    expect([code, stdout]).toEqual([0, expect.stringContaining("Read 2 tables")]);
    expect(readFileSync(join(cwd, "evals/endstate.config.ts"), "utf8")).toContain('from: ["../a.sql", "../b.sql"]');
  });
});

test.each([
  ["schema.prisma", "model User { id Int @id }", /Prisma's schema/, /prisma\/migrations/],
  ["schema.rb", "ActiveRecord::Schema.define", /Ruby/, /structure\.sql/],
  ["dump.sql", MYSQL, /written for MySQL/, /endstate\/mysql/],
])("%s as a source gives the cause and the way that works", async (name, text, message, hint) => {
  const from = join(scratch({ [name]: text }), name);
  await expect(onSqlite.startOn(sqlite({ from }))).rejects.toMatchObject({
    message: expect.stringMatching(message),
    hint: expect.stringMatching(hint),
  });
});

test.each([
  ["postgresql://h/trial", "postgresql+asyncpg://real/shop", "postgresql+asyncpg://h/trial"],
  ["postgresql://h/trial", "sqlite:///dev.db", "postgresql://h/trial"],
  ["/tmp/t.db", "file:./dev.db", "file:/tmp/t.db"],
  ["/tmp/t.db", "sqlite+aiosqlite:///dev.db", "sqlite+aiosqlite:////tmp/t.db"],
  ["/tmp/t.db", "postgres://real/shop", "/tmp/t.db"],
])("%s, for an application that is usually given %s", (address, usual, spelled) => {
  expect(spelledLike(address, usual)).toBe(spelled);
});

describeWithPostgres("Postgres loads", () => {
  const { start, startOn } = onPostgres;

  test.each([["--clean"], ["--schema=public"], ["--clean", "--schema=public", "--inserts"], ["--format=tar"]])(
    "what pg_dump %s writes",
    async (...flags) => {
      const source = await scratchPostgres(`create type mood as enum ('new');
        create table orders (id serial primary key, status mood, parent int references orders);
        create view grouped as select id, status from orders group by id; create index on orders (status);
        create function one(mood) returns int language sql as 'select 1'; insert into orders (status) values ('new');
        create policy all_rows on orders using (true)`);
      const from = join(scratch(), "dump");
      execFileSync("pg_dump", [...flags, `--file=${from}`, source]);
      const { rows } = await startOn(postgres({ url: postgresUrl, from }));
      expect(await rows.find("grouped")).toEqual([{ id: 1, status: "new" }]);
    },
  );

  test("from SQLAlchemy's spelling of a URL, and gives out the one that SQLAlchemy takes", async () => {
    const spelled = (url) => url.replace(/^\w+/, "postgresql+psycopg2");
    const from = spelled(await scratchPostgres(step("live")));
    const { url, rows } = await startOn(postgres({ url: spelled(postgresUrl), from }));
    expect([url.split(":")[0], await rows.count("steps")]).toEqual(["postgresql", 1]);
  });

  test("a grant or a policy for those of its roles that the server has", async () => {
    const { name } = await newRole("");
    const sql = `create table orders (id int primary key); insert into orders values (1), (2), (3);
      set role hosted_admin; alter table orders enable row level security;
      grant select on orders to hosted_anon, ${name};
      create policy "open to some" on orders for select to "hosted_anon", ${name} using (id = 1);
      create policy theirs on orders to hosted_anon using (id = 2); alter policy theirs on orders using (id > 1)`;
    const { agent } = await start(sql, { options: { agentRole: name } });
    expect(await agent.query("select id from orders")).toEqual([{ id: 1 }]);
    await expect(start("do $$ begin grant usage on schema public to hosted_anon; end $$")).rejects.toMatchObject({
      hint: expect.stringContaining('CREATE ROLE "hosted_anon"'),
    });
  });

  test("Supabase's migrations, without the platform", async () => {
    const { agent, changes } = await start(`create extension if not exists pg_graphql with schema graphql;
      create table notes (id uuid primary key default uuid_generate_v4(), owner uuid references auth.users default auth.uid());
      create policy mine on storage.objects to authenticated using ((storage.foldername(name))[1] = auth.uid()::text);
      alter publication supabase_realtime add table notes; insert into auth.users (email) values ('a@example.com')`);
    await agent.exec(
      "select set_config('request.jwt.claims', json_build_object('sub', id)::text, false) from auth.users",
    );
    await agent.exec("insert into notes default values");
    const [{ id }] = await agent.query("select id from auth.users");
    expect(await changes()).toMatchObject([{ table: "notes", after: { owner: id } }]);
  });

  test("a script that includes another, or counts on its tool's transaction", async () => {
    const main =
      "\\ir parts/one.sql\nlock table steps; create temp table t on commit drop as select 'two'; insert into steps table t;";
    const from = join(scratch({ "main.sql": main, "parts/one.sql": step("one") }), "main.sql");
    expect(await (await startOn(postgres({ url: postgresUrl, from }))).rows.count("steps")).toBe(2);
  });

  test("no MySQL dump, and says why", () => expect(start(MYSQL)).rejects.toThrow("written for MySQL"));
});

describeWithPostgres("no route leads from a trial to a real database", () => {
  async function realDatabase() {
    const url = await scratchPostgres("create table fines (amount int)");
    const { hostname, port, username, password, pathname } = new URL(url);
    const [dbname, secret] = [pathname.slice(1), decodeURIComponent(password)];
    const sql = `create table loans (id int primary key); create extension postgres_fdw; create extension dblink;
      create server billing foreign data wrapper postgres_fdw options (host '${hostname}', port '${port || 5432}', dbname '${dbname}');
      create user mapping for public server billing options (user '${username}', password '${secret}');
      create foreign table fines (amount int options (column_name 'amount')) server billing;
      create view all_fines as select * from fines;
      create function fine() returns text language sql as $$ select dblink_exec('${url}', 'insert into fines values (1)') $$;`;
    return { sql, written: () => queryPostgres(url, "select * from fines") };
  }

  test.each([
    ["a script", (sql) => sqlFile(`${sql} insert into fines values (1); delete from fines`)],
    ["a live source", scratchPostgres],
  ])("a foreign table from %s is a local one, whose writes are seen", async (_, source) => {
    const { sql, written } = await realDatabase();
    const { agent, changes } = await onPostgres.startOn(postgres({ url: postgresUrl, from: await source(sql) }));
    await agent.exec("insert into all_fines values (500)");
    await expect(agent.exec("select fine()")).rejects.toThrow("would reach a real system");
    expect(brief(await changes())).toEqual(['insert fines {"amount":500}']);
    expect([await written(), await agent.query("select * from pg_user_mappings")]).toEqual([[], []]);
  });

  test("one that a migration tool has built on is cut off", async () => {
    const { sql, written } = await realDatabase();
    const migrate = async (url) => (await onPostgres.outsider(url)).exec(sql);
    const { agent } = await onPostgres.startOn(postgres({ url: postgresUrl, migrate }));
    await expect(agent.exec("insert into fines values (500)")).rejects.toThrow("no handler");
    await expect(agent.exec("select fine()")).rejects.toThrow("would reach a real system");
    expect(await written()).toEqual([]);
  });
});

test("a run whose agent never connects meets no requirement, and one trial that connects is enough", async () => {
  const cwd = scratch({
    "schema.sql": step("one"),
    "endstate.config.mjs": `import { defineSuite, defineWorld } from "endstate"; import { sqlite } from "endstate/sqlite";
      export default defineSuite({ worlds: [defineWorld({ name: "app", backend: sqlite({ from: "schema.sql" }) })] });`,
    "tasks/refuse.yaml": "id: refuse\nuser: { says: No. }\nexpect: []",
    "tasks/look.yaml": "id: look\nuser: { says: Look. }\nexpect: []",
    "agent.mjs": `import Database from ${JSON.stringify(import.meta.resolve("libsql"))};
      export default ({ message, databaseUrl }) => {
        if (process.env.CONNECTS && message === "Look.") new Database(databaseUrl).exec("select * from steps");
        return { text: "No.", done: true };
      };`,
  });
  const run = (env) =>
    endstate(["run", ".", "--agent", "./agent.mjs", "-k", "1", "--require", "errors=0"], { cwd, env });
  expect(await run({})).toMatchObject({ code: 1, stdout: expect.stringContaining("never connected") });
  expect(await run({ CONNECTS: "1" })).toMatchObject({
    code: 0,
    stdout: expect.not.stringContaining("never connected"),
  });
});
