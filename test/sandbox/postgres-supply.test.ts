// @module-tag long
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { appProject, RENEW, runApp } from "../support/app.ts";
import { describeWithPostgres, postgresUrl, queryPostgres } from "../support/postgres.ts";
import { newRole, onPostgres, prepared, trialOn } from "./sql-support.ts";

describeWithPostgres("the database that a trial is given, after others have run", () => {
  test("a service with a pool for each URL is never cut off, and the next run drops what it held on to", async () => {
    const { name, url, databases } = await newRole("createdb connection limit 17");
    const backend = onPostgres.backend("create table orders (id serial primary key)", { url });
    const { task } = await prepared(backend);
    const [pools, errors] = [new Map(), []];
    const write = ({ databaseUrl: connectionString }) => {
      const pool = pools.get(connectionString) ?? new pg.Pool({ connectionString, idleTimeoutMillis: 0 });
      if (!pools.has(connectionString))
        pools.set(
          connectionString,
          pool.on("error", (error) => errors.push(error)),
        );
      return pool.query("insert into orders default values");
    };
    for (let trial = 0; trial < 12; trial++) expect(await trialOn(backend, task, write)).toEqual(["insert orders 1"]);
    await backend.close();
    const nextRun = async () => {
      const next = onPostgres.backend("create table orders (id int)", { url });
      await prepared(next);
      await next.close();
    };
    await nextRun();
    expect({ errors, pools: pools.size, left: (await databases()).length }).toEqual({ errors: [], pools: 5, left: 5 });
    await Promise.all([...pools.values()].map((pool) => pool.end()));
    // A pool does not wait for its sessions to end.
    await expect
      .poll(() => queryPostgres(postgresUrl, "select from pg_stat_activity where usename = $1", [name]))
      .toEqual([]);
    await nextRun();
    expect(await databases()).toEqual([]);
  });

  test("an endpoint's write after a verdict leaves that trial unchecked, and no other", async () => {
    const clients = [];
    const endpoint = createServer(async (request, response) => {
      clients.push(await onPostgres.outsider((await json(request)).databaseUrl));
      await clients.at(-1).exec(RENEW);
      // The first is looked at when the third trial starts, and the second only when the run ends.
      await clients.at(-2)?.exec("delete from loans");
      response.end("Renewed.");
    }).listen(0, "127.0.0.1");
    onTestFinished(() => void endpoint.close());
    await once(endpoint, "listening");
    const { code, verdicts } = await runApp(appProject({}, { engine: "postgres" }), {
      agent: `http://127.0.0.1:${endpoint.address().port}`,
      k: 3,
      flags: ["--concurrency", "1", "--require", "passAllK>=1"],
    });
    const checksOf = (number) =>
      verdicts.findLast(({ trial }) => trial === number).unchecked?.map(({ check }) => check);
    expect([code, ...[1, 2, 3].map(checksOf)]).toEqual([1, ["quiet"], ["quiet"], undefined]);
  });

  test("a write that comes trials late lands in none of them, and is told of even if its verdict is out of reach", async () => {
    const backend = onPostgres.backend("create table orders (id serial primary key)");
    const { task } = await prepared(backend);
    const clients = [];
    const trial = async (work) => {
      const sandbox = await backend.open(task);
      clients.push(await onPostgres.outsider(sandbox.databaseUrl));
      await work?.();
      const seen = [await sandbox.changes(), await sandbox.unchecked()];
      await sandbox.close();
      return seen;
    };
    for (const _ of [1, 2, 3, 4, 5]) await trial();
    expect(await trial(() => clients[0].exec("insert into orders default values"))).toEqual([[], []]);
    expect(await trial()).toEqual([[], [{ check: "quiet", reason: expect.stringContaining("settle") }]]);
  });

  test("a large database is undone and renamed, so that an earlier trial's URL leads nowhere", async () => {
    const backend = onPostgres.backend(`create table orders (id serial primary key);
      create unlogged table bulk (text text); alter table bulk alter text set storage external;
      insert into bulk values (repeat('x', 30000000))`);
    const { task } = await prepared(backend);
    const seen = [];
    const write = async ({ databaseUrl }) => {
      const sql =
        "with made as (insert into orders default values) select oid from pg_database where datname = current_database()";
      seen.push({ databaseUrl, ...(await queryPostgres(databaseUrl, sql))[0] });
    };
    for (const _ of [1, 2]) expect(await trialOn(backend, task, write)).toEqual(["insert orders 1"]);
    expect(seen[1].oid).toBe(seen[0].oid);
    await expect(queryPostgres(seen[0].databaseUrl, "select 1")).rejects.toThrow("does not exist");
  });
});
