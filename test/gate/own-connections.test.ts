// @module-tag long
import { AsyncResource } from "node:async_hooks";
import { createRequire } from "node:module";
import Sqlite from "libsql";
import mysql from "mysql2/promise";
import pg from "pg";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratch } from "../support/cli.ts";
import { describeWithMysql, scratchMysql } from "../support/mysql.ts";
import { describeIf } from "../support/needs.ts";
import { describeWithPartners, hasPartners, inExamples, NEEDS_PARTNERS } from "../support/partners.ts";
import { describeWithPostgres, postgresUrl, scratchPostgres } from "../support/postgres.ts";
import { describeWithRedis } from "../support/queue.ts";
import { startRedis } from "../support/redis.mjs";
import { inDraft, scratchSqlite } from "./support.ts";

const NOTES = "create table notes (id int)";
const ADD = "insert into notes values (1)";
const COUNT = "select count(*) as n from notes";

async function expectStopped(call, ...writes) {
  for (const write of writes) await expect(call(write)).rejects.toThrow("on a connection of its own");
}

describeWithPostgres("a tool on the application's own pg pool", () => {
  async function open() {
    const url = await scratchPostgres(`${NOTES}; create function add() returns void language sql as '${ADD}'`);
    // `end` does not wait for its connections to close, so the database's drop may cut one off.
    const pool = new pg.Pool({ connectionString: url, max: 1 }).on("error", () => {});
    onTestFinished(() => pool.end());
    return { pool, call: await inDraft(url), count: async () => Number((await pool.query(COUNT)).rows[0].n) };
  }

  test("may look things up, but not write", async () => {
    const { pool, call, count } = await open();
    await pool.query({ name: "add", text: ADD });
    await expectStopped(
      call,
      () => pool.query(ADD),
      () => pool.query({ name: "add", text: ADD }).catch(() => {}),
      () => pool.query(`select 1; /* then */ ${ADD}`),
      () => pool.query(`with added as (${ADD} returning id) select * from added`),
      () => pool.query("select add()"),
      () => new Promise((done) => pool.query("select 1", () => pool.query(ADD, () => done()))),
      async () => {
        const client = await pool.connect();
        await client.query("begin");
        await client
          .query(ADD)
          .catch(() => client.query("rollback"))
          .finally(() => client.release());
      },
    );
    await expect(call(() => pool.query(ADD), "looks")).rejects.toThrow("wrote on a connection of its own");
    const lookup = `select count(*), lower('Insert into') as "delete from" from (select from notes for update) as n`;
    expect(await call(async () => (await pool.query(lookup)).rowCount)).toBe(1);
    expect(await call(async () => (await pool.query("select cbrt(8)")).rows, "looks")).toEqual([{ cbrt: 2 }]);
    const named = "with t(n) as (values (9)) select sqrt(n), lpad(a, 2) from t, unnest(array['x']) as u(a)";
    expect(await call(async () => (await pool.query(named)).rows)).toEqual([{ sqrt: 3, lpad: " x" }]);
    expect(await count()).toBe(1);
  });

  test("does not stop the application's writes that wait for its connection, or use it later", async () => {
    const { pool, call, count } = await open();
    let taken = () => {};
    const holding = new Promise((resolve) => (taken = resolve));
    const queued = holding.then(() => ({ writing: pool.query(ADD) }));
    await call(async () => {
      const client = await pool.connect();
      taken();
      const { writing } = await queued;
      client.release();
      await writing;
    });
    await new Promise((done) => pool.query("select 1", () => pool.query(ADD, done)));
    expect(await count()).toBe(2);
  });
});

describeIf(hasPartners && postgresUrl, `${NEEDS_PARTNERS}, and Postgres`)("a driver that a tool loads itself", () => {
  test("is stopped too: another copy of pg, and postgres.js", async () => {
    const [url, call, require] = [await scratchPostgres(NOTES), await inDraft(), createRequire(inExamples("app.js"))];
    await expectStopped(call, () => {
      const pool = new (require("pg").Pool)({ connectionString: url }).on("error", () => {});
      return pool.query(ADD).finally(() => pool.end());
    });
    const sql = require("postgres")(url, { max: 1 });
    onTestFinished(() => sql.end());
    await sql`insert into notes values (${1})`;
    await expectStopped(
      call,
      () => sql`insert into notes values (${1})`,
      () => sql.begin((tx) => tx.unsafe(ADD)),
    );
    expect(await call(() => sql`select id from notes`)).toEqual([{ id: 1 }]);
  });
});

describeWithPartners("a queue that a tool shares with the application", () => {
  test("stops the tool's job and no other, whichever ran before it", async () => {
    const file = new Sqlite(await scratchSqlite(NOTES));
    onTestFinished(() => void file.close());
    const { default: PQueue } = createRequire(inExamples("app.js"))("p-queue");
    const [queue, call] = [new PQueue({ concurrency: 1 }), await inDraft()];
    const [look, write] = [async () => file.prepare(COUNT).all(), async () => file.exec(ADD)];
    const asHost = AsyncResource.bind((job) => queue.add(job));

    await call(() => Promise.all([queue.add(look), asHost(write)]).then(() => {}));
    await expectStopped(call, () => Promise.all([asHost(look), queue.add(write)]));
    expect(await look()).toEqual([{ n: 1 }]);
  });
});

test("a tool may not write through a SQLite handle of its own, by a statement of any age", async () => {
  const file = new Sqlite(await scratchSqlite(NOTES));
  onTestFinished(() => void file.close());
  const [add, count] = [file.prepare(ADD), file.prepare(COUNT)];
  const call = await inDraft();
  await expectStopped(
    call,
    () => add.run(),
    () => file.exec(ADD),
    () => file.prepare(`${ADD} returning id`).all(),
  );
  add.run();
  expect(await call(() => count.all())).toEqual([{ n: 1 }]);
});

test("a tool may write to a SQLite database in memory", async () => {
  const [cache, call] = [new Sqlite(":memory:"), await inDraft()];
  onTestFinished(() => void cache.close());
  await call(() => void cache.exec(NOTES));
  expect(await call(() => cache.prepare(ADD).run().changes)).toBe(1);
});

test("what a tool starts for the whole application is not stopped, though a write that it did not await is", async () => {
  const file = new Sqlite(await scratchSqlite(NOTES));
  onTestFinished(() => void file.close());
  const call = await inDraft();
  const write = async () => file.exec(ADD);
  const now = vi.spyOn(performance, "now").mockReturnValue(0);
  onTestFinished(() => now.mockRestore());

  const flush = () =>
    new Promise((resolve) => {
      const timer = setInterval(() => resolve(write().finally(() => clearInterval(timer))), 1);
    });
  await call(() => flush().then(() => {}));

  let later = write;
  await call(() => {
    later = AsyncResource.bind(write);
  });
  await expect(later()).rejects.toThrow("on a connection of its own");
  now.mockReturnValue(1000);
  await later();
  expect(file.prepare(COUNT).all()).toEqual([{ n: 2 }]);
});

describeWithMysql("a tool on the application's own MySQL pool", () => {
  test("may look things up, but not write", async () => {
    const [pool, call] = [mysql.createPool((await scratchMysql(NOTES)).url), await inDraft()];
    onTestFinished(() => pool.end());
    await expectStopped(
      call,
      () => pool.query(ADD),
      () => pool.execute(ADD),
      () => pool.getConnection().then((one) => one.query(ADD).finally(() => one.release())),
    );
    await pool.query(ADD);
    expect(await call(async () => (await pool.query(COUNT))[0])).toEqual([{ n: 1 }]);
  });
});

describeWithRedis("a tool on the application's own Redis client", () => {
  test("may not queue a job, though a lookup may fill a cache", async () => {
    const server = await startRedis(scratch());
    const [redis, call] = [server.client(), await inDraft()];
    onTestFinished(() => server.kill());
    await expect(call(() => redis.lpush("jobs", "refund"))).rejects.toThrow("sent LPUSH to Redis");
    await expect(call(() => redis.multi().lpush("jobs", "refund").exec())).rejects.toThrow("sent LPUSH to Redis");
    await expect(call(() => redis.pipeline().lpush("jobs", "refund").exec())).rejects.toThrow("sent LPUSH");
    await expect(call(() => redis.zremrangebyrank("due", 0, 1))).rejects.toThrow("sent ZREMRANGEBYRANK");
    await expect(call(() => redis.set("paid", "1", "EX", 600, "NX"))).rejects.toThrow("sent SET");
    await call(() => Promise.all([redis.setex("a", 600, "1"), redis.set("b", "1", "EX", 600), redis.sinter("c")]));
    await call(() => redis.set("cached", "yes"), "looks");
    expect(await call(() => Promise.all([redis.llen("jobs"), redis.get("cached")]))).toEqual([0, "yes"]);
  });
});
