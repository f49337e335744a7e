// @module-tag long
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { scriptedUser } from "../../src/actors/scripted-user.ts";
import { AgentFault } from "../../src/base/errors.ts";
import { prepareTask } from "../../src/episode/prepare.ts";
import { attemptTrial } from "../../src/episode/trial.ts";
import { openSandbox } from "../../src/sandbox/memory.ts";
import { postgres } from "../../src/sandbox/postgres/index.ts";
import { defineWorld, tool, z } from "../../src/task/authoring.ts";
import { endstate, scratch, startEndstate } from "../support/cli.ts";
import { ownPort } from "../support/ports.ts";
import { describeWithPostgres, postgresUrl, queryPostgres, scratchPostgres } from "../support/postgres.ts";
import { agentThat } from "../support/store.ts";
import { tasksOn } from "./contract.ts";
import { brief, newRole, onPostgres, sqlFile } from "./sql-support.ts";

const { start, startOn, backend, outsider } = onPostgres;
const SCHEMA = "create table orders (id serial primary key, status text); insert into orders (status) values ('new');";

/** The server behind a loopback port that can be shut, as if it had gone down. */
async function behindSwitch() {
  const { hostname, port } = new URL(postgresUrl);
  const sockets = [];
  const relay = createServer((client) => {
    const server = connect(Number(port || 5432), hostname);
    for (const socket of [client, server]) sockets.push(socket.setNoDelay().on("error", () => {}));
    client.pipe(server).pipe(client);
  }).listen(await ownPort(), "127.0.0.1");
  await once(relay, "listening");
  const shut = () => {
    relay.close();
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(shut);
  const role = await newRole();
  return { ...role, url: Object.assign(new URL(role.url), { host: `127.0.0.1:${relay.address().port}` }).href, shut };
}

function project(more = "", sql = SCHEMA) {
  return scratch({
    "schema.sql": sql,
    "endstate.config.mjs": `import { defineSuite, defineWorld } from "endstate";
      import { postgres } from "endstate/postgres";
      const backend = postgres({ url: process.env.APP_URL, from: "schema.sql", ${more} });
      export default defineSuite({ worlds: [defineWorld({ name: "app", backend })] });`,
    "tasks/idle.yaml": "id: idle\nuser: { says: Hello. }\nexpect: []",
  });
}

const runArgs = (folder) => ["run", folder, "--agent", "scripted:idle", "-k", "2", "--out", join(folder, "out")];
const run = (folder, url) => endstate(runArgs(folder), { env: { APP_URL: url } });

describeWithPostgres("Postgres as a source", () => {
  test("a live database is copied with its settings, and is never written to", async () => {
    const from = await scratchPostgres(`create schema app; set search_path = app; ${SCHEMA}
      do $$ begin execute format('alter database %I set search_path = app, public', current_database()); end $$`);
    const user = await outsider(from);
    const { agent, changes } = await startOn(postgres({ url: from, from }));
    await agent.exec("insert into orders (status) values ('mine')");
    expect(brief(await changes())).toEqual(["insert app.orders 2"]);
    expect(await user.query("select * from orders")).toEqual([{ id: 1, status: "new" }]);
    expect(await user.query("select nspname from pg_namespace where nspname ~ 'endstate'")).toEqual([]);
  });

  test("without pg_dump, an idle database is copied by its server, and a busy one asks for the program", async () => {
    const from = await scratchPostgres(SCHEMA);
    vi.stubEnv("PATH", scratch());
    onTestFinished(() => vi.unstubAllEnvs());
    expect(await (await startOn(postgres({ url: postgresUrl, from }))).rows.count("orders")).toBe(1);
    await outsider(from);
    await expect(startOn(postgres({ url: postgresUrl, from }))).rejects.toMatchObject({ code: "missing_dependency" });
  });

  test.each([["--format=custom"], ["--create", "--clean"]])(
    "a dump made with %s loads for another role",
    async (...flags) => {
      const source =
        await scratchPostgres(`${SCHEMA} insert into orders (status) values (e'tab\\t; \\\\.'); grant select on orders to public;
      create function total(n numeric(9, 2), m int) returns int language sql as 'select 1'`);
      const from = join(scratch(), "dump");
      execFileSync("pg_dump", [...flags, `--file=${from}`, source]);
      const { rows } = await startOn(postgres({ url: (await newRole()).url, from }));
      expect(await rows.find("orders")).toEqual(await queryPostgres(source, "select * from orders"));
    },
  );

  test("a dump that would drop and recreate its source leaves it alone, even for a superuser", async () => {
    const source = await scratchPostgres(SCHEMA);
    const from = sqlFile(execFileSync("pg_dump", ["--create", "--clean", source]));
    await queryPostgres(source, "insert into orders (status) values ('since the dump')");
    expect(await (await startOn(postgres({ url: postgresUrl, from }))).rows.count("orders")).toBe(1);
    expect(await queryPostgres(source, "select count(*) as n from orders")).toEqual([{ n: 2 }]);
  });

  test("a migration tool may leave its connection open, and the seed comes after it", async () => {
    const migrate = async (url) => (await outsider(url)).exec(SCHEMA);
    const { agent } = await startOn(postgres({ url: postgresUrl, migrate }), {
      world: { seed: { orders: [{ id: 7 }] } },
    });
    expect(await agent.query("insert into orders default values returning id")).toEqual([{ id: 8 }]);
  });

  test("rows that a policy would hide from a comparison are no verdict", async () => {
    const { agent, changes } = await start(SCHEMA, { options: { url: (await newRole()).url } });
    await agent.exec("vacuum full orders");
    await agent.exec("alter table orders enable row level security, force row level security");
    await expect(changes()).rejects.toThrow("row-level security");
  });
});

describeWithPostgres("Postgres as a server", () => {
  test("a run leaves no database behind, and no password in its files or output", async () => {
    const { url, secret, databases } = await newRole();
    const folder = project();
    const { code, stdout, stderr } = await run(folder, url);
    const files = readdirSync(join(folder, "out")).map((name) => readFileSync(join(folder, "out", name), "utf8"));
    expect(code).toBe(0);
    expect([stdout, stderr, ...files].join()).not.toContain(secret);
    expect(await databases()).toEqual([]);
  });

  test("each fault of the set-up gives its cause and its fix, and nothing is scored", async () => {
    const [down, limited, able] = [await behindSwitch(), await newRole("nocreatedb"), await newRole()];
    down.shut();
    const cases = [
      [down, project(), /Cannot connect to Postgres at .*ECONNREFUSED.*\n.*fix: Start the server/],
      [limited, project(), new RegExp(`lacks the CREATEDB right.*\n.*fix: .*ALTER ROLE "${limited.name}" CREATEDB`)],
      [
        able,
        project("", `${SCHEMA}\nalter table nope add n int;`),
        /schema.sql:2: relation "nope" does not exist.*\n.*fix: Fix/,
      ],
      [
        able,
        project("migrate(url) { throw new Error('cannot migrate ' + url) }"),
        /migrate hook failed: cannot migrate postgres/,
      ],
      [
        { ...able, url: able.url.replace(able.secret, `${able.secret}x`) },
        project(),
        /fix: Check the user and the password/,
      ],
    ];
    for (const [{ url, secret, databases }, folder, message] of cases) {
      const { code, stdout, stderr } = await run(folder, url);
      expect({ code, stdout, stderr }).toEqual({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
      expect(stderr).not.toContain(secret);
      expect(await databases()).toEqual([]);
    }
  });

  test("a server that goes down under the agent is an error, not the agent's failure", async () => {
    const { url, shut } = await behindSwitch();
    const [task] = await tasksOn(defineWorld({ name: "app", backend: backend(SCHEMA, { url }) }), {});
    const takeTurn = async () => {
      shut();
      throw new AgentFault("crashed", "connection refused");
    };
    const setup = { agent: agentThat(takeTurn), user: scriptedUser(), seed: 0, limits: {} };
    const prepared = await prepareTask(task);
    const control = { signal: new AbortController().signal, recordUsage() {} };
    const attempt = () =>
      attemptTrial(prepared, { task: task.id, condition: "", trial: 1, attempt: 1 }, setup, control);
    expect((await attempt()).verdict).toMatchObject({ status: "error", error: expect.stringContaining("Postgres at") });
    expect(await attempt()).toMatchObject({
      retry: true,
      verdict: { error: expect.stringContaining("Start the server") },
    });
  });

  test("the next run drops what a killed one left, but nothing of a live run's or of the user's", async () => {
    const { name, url, databases } = await newRole();
    const hang = "settle: () => new Promise(() => console.log('settling'))";
    const killed = startEndstate(runArgs(project(hang)), { env: { APP_URL: url } });
    await expect.poll(() => killed.output.stderr).toContain("settling");
    const live = await start(SCHEMA, { options: { url } });
    const prefix = new URL(live.url).pathname.slice(1, -2);
    const theirs = (await databases()).filter((database) => !database.startsWith(prefix));
    expect(theirs.length).toBeGreaterThan(1);

    const lookalikes = [`${theirs[0]}_keep`, `endstate_${"0".repeat(22)}_1`];
    for (const database of lookalikes) await queryPostgres(url, `create database ${database} template template0`);
    killed.child.kill("SIGKILL");
    const locks =
      "select count(distinct pid) as n from pg_locks join pg_stat_activity using (pid) where locktype = 'advisory' and usename = $1";
    await expect.poll(() => queryPostgres(url, locks, [name])).toEqual([{ n: 1 }]);

    expect((await run(project(), url)).code).toBe(0);
    expect((await databases()).filter((database) => !database.startsWith(prefix))).toEqual(lookalikes.sort());
    expect(await live.changes()).toEqual([]);
  });

  test("a connection of ours waits for a full server", async () => {
    const { url } = await newRole("connection limit 1");
    const first = await outsider(url);
    const second = queryPostgres(url, "select 1 as n");
    await first.query("select pg_sleep(0.2)").finally(() => first.close());
    expect(await second).toEqual([{ n: 1 }]);
  });

  test("trials wait their turn, so that an agent is never refused a connection, but not for another role's", async () => {
    await start(SCHEMA);
    const { url } = await newRole("createdb connection limit 12");
    const taskOn = async (name) => (await tasksOn(defineWorld({ name, backend: backend(SCHEMA, { url }) }), {}))[0];
    const tasks = [await taskOn("one"), await taskOn("another")];
    const trial = async (_, at) => {
      const sandbox = await openSandbox(tasks[at % 2]);
      for (const _ of [1, 2, 3]) await (await outsider(sandbox.databaseUrl)).exec("insert into orders default values");
      return (await sandbox.changes().finally(() => sandbox.close())).length;
    };
    expect(await Promise.all(Array.from({ length: 12 }, trial))).toEqual(Array(12).fill(3));
    await expect(start(SCHEMA, { options: { url, agentConnections: 20 } })).rejects.toThrow("too few free connections");
  });
});

describeWithPostgres("a trial's URL, where `url` names a superuser", () => {
  const END_SESSIONS = "select pg_terminate_backend(pid, 9000) from pg_stat_activity where usename = $1";

  test.each(["a trial's", "a held"])(
    "gives %s database, nothing else on the server, and a login that goes with the run",
    async (kind) => {
      const real = new URL(await scratchPostgres(SCHEMA));
      const own = backend(SCHEMA);
      const { task, url: trialUrl } = await startOn(own);
      const held = kind === "a held" && (await own.databases.hold(task.world, `rights_${process.pid}`));
      const url = new URL(held ? held.url : trialUrl);
      expect(url.password).not.toBe(real.password);
      const agent = await outsider(url);
      await agent.exec("insert into orders default values; alter table orders add note text; create schema more");
      const other = Object.assign(new URL(url), { pathname: real.pathname });
      await expect(outsider(other)).rejects.toThrow("into the databases of trials only");
      for (const sql of [
        `drop database ${real.pathname.slice(1)}`,
        `set role ${real.username}`,
        `alter role ${url.username} reset session_preload_libraries`,
        "create extension dblink",
        "select from _endstate.log",
      ]) {
        await expect(agent.exec(sql), sql).rejects.toThrow(/permission denied|must be owner/);
      }
      await queryPostgres(postgresUrl, END_SESSIONS, [new URL(trialUrl).username]);
      await queryPostgres(postgresUrl, END_SESSIONS, [url.username]);
      await own.close();
      expect(await queryPostgres(postgresUrl, "select from pg_roles where rolname = $1", [url.username])).toEqual([]);
    },
  );

  test("lets a migration change each kind of object, and names no role in the changes", async () => {
    const { agent, changes } = await start(`${SCHEMA} create schema shop; create type shop.mood as enum ('sad');
      create domain cents as int; create type pair as (a int); create sequence numbers; select lo_create(70000);
      create view open_orders as select id from orders; create materialized view totals as select 1;
      create function one() returns int language sql as 'select 1'; create procedure nothing() language sql as 'select'`);
    await agent.exec(`alter type shop.mood add value 'glad'; drop domain cents; drop type pair; drop sequence numbers;
      drop view open_orders; refresh materialized view totals; drop function one; drop procedure nothing;
      select lo_get(70000); create table shop.notes (id int); grant select on shop.notes to public`);
    const notes = (await changes()).find(({ after }) => after?.name === "shop.notes");
    expect(notes.after.definition).not.toMatch(/owner|endstate/);
  });

  // A file's OWNER TO is skipped. This one runs, as that of a `migrate` command does.
  const giveTo = (role, object) => `do $$ begin execute 'alter ${object} owner ' || 'to ${role}'; end $$;`;

  test("may take the role that a migration has made an owner", async () => {
    const { name } = await newRole("");
    const { agent } = await start(`${SCHEMA} ${giveTo(name, "table orders")}`);
    await agent.exec(`alter table orders add note text; set role ${name}; insert into orders default values`);
    expect(await agent.query("select count(*)::int as count from orders")).toEqual([{ count: 2 }]);
  });

  test("may take a role that only reads, which needs no grant on a table", async () => {
    const { name } = await newRole("in role pg_read_all_data");
    await queryPostgres(postgresUrl, `alter role ${name} nologin`);
    const { agent } = await start(SCHEMA);
    await agent.exec(`set role ${name}`);
    expect(await agent.query("select id from orders")).toEqual([{ id: 1 }]);
  });

  test("sees through a view or a function only what row security shows its owner", async () => {
    const { name } = await newRole("");
    const { agent } = await start(`create table notes (id int primary key); insert into notes values (1), (2);
      alter table notes enable row level security; create policy first on notes using (id = 1);
      grant select on notes to ${name};
      create view shown as select id from notes; ${giveTo(name, "view shown")}
      create function listed() returns setof int security definer language sql as 'select id from notes';
      ${giveTo(name, "function listed")}`);
    expect(await agent.query("select id from shown union all select listed()")).toEqual([{ id: 1 }, { id: 1 }]);
  });

  test("keeps that user's name where the schema reads it", async () => {
    const { agent } = await start("create table notes (id serial primary key, author text default current_user)");
    const written = await agent.query("insert into notes default values returning author");
    expect(written).toEqual([{ author: new URL(postgresUrl).username }]);
  });

  test("keeps that user's settings, and may take a role that the schema has grants for", async () => {
    const [app, admin] = [await newRole(""), await newRole("superuser")];
    await queryPostgres(postgresUrl, `alter role ${admin.name} set search_path = shop, public`);
    const { agent, url } = await start(`create schema shop; ${SCHEMA}; grant select on orders to ${app.name}`, {
      options: { url: admin.url },
    });
    expect(new URL(url).username).not.toBe(admin.name);
    await agent.exec(`create extension citext; alter table orders add note citext; set role ${app.name}`);
    await expect(agent.exec("select from shop.orders")).rejects.toThrow("permission denied");
    await agent.exec("reset role");
    expect(await agent.query("select id from orders")).toEqual([{ id: 1 }]);
  });
});

describeWithPostgres("an agent with a role of its own", () => {
  test("is held to that role's row security and grants, and its writes are all seen", async () => {
    const [app, owner] = [await newRole(""), await newRole()];
    await queryPostgres(postgresUrl, `grant ${app.name} to ${owner.name}`);
    const sql = `${SCHEMA} insert into orders (status) values ('theirs');
      alter table orders enable row level security; create policy mine on orders using (id = 1);
      grant select, update on orders to ${app.name};`;
    const { agent, changes } = await start(sql, { options: { url: owner.url, agentRole: app.name } });
    await agent.exec("update orders set status = 'paid'");
    await expect(agent.exec("delete from orders")).rejects.toThrow("permission denied");
    expect(brief(await changes())).toEqual(["update orders 1"]);
  });

  test("stops the run if the role cannot be taken", async () => {
    const [app, owner] = [await newRole(""), await newRole()];
    for (const agentRole of [app.name, "no_such_role"]) {
      await expect(start(SCHEMA, { options: { url: owner.url, agentRole } })).rejects.toThrow(
        "cannot use the agentRole",
      );
    }
  });
});

describeWithPostgres("a UUID key in a solution's new row", () => {
  test("must be matched if the customer names it, and is otherwise free", async () => {
    const id = "0a000000-0000-4000-8000-00000000000b";
    const block = tool({
      description: "Block a device.",
      input: z.object({ id: z.string() }),
      run: (row, { db }) => db.blocked.insert(row),
    });
    const world = defineWorld({
      name: "app",
      backend: backend("create table blocked (id uuid primary key)"),
      tools: { block },
    });
    const asking = (says) => ({ user: { says }, solution: [{ tool: "block", args: { id } }] });
    const tasks = await tasksOn(world, asking(`Block ${id.toUpperCase()}.`), asking("Block any device."));
    const prepared = await Promise.all(tasks.map((task) => prepareTask(task)));
    expect(prepared.map(({ expected }) => expected.anyOf[0][0].with)).toEqual([{ id }, { id: { generated: true } }]);
  });
});
