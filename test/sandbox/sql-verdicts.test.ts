// Tasks as people write them in YAML, on schemas as ORMs make them, against agents that are right or just wrong.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { prepareTask } from "../../src/episode/prepare.ts";
import { matchChanges } from "../../src/grade/match.ts";
import { readTaskFiles } from "../../src/suites/task-files.ts";
import { tool, z } from "../../src/task/authoring.ts";
import { shapesOf } from "../../src/world/world.ts";
import { scratch } from "../support/cli.ts";
import { describeWithPostgres } from "../support/postgres.ts";
import { onPostgres, onSqlite } from "./sql-support.ts";

/** Loads a task, and returns what gives the findings against an agent that runs some SQL. */
async function graderOn({ start, open }, schema, yaml, world) {
  const [{ input }] = await readTaskFiles(join(scratch({ "task.yaml": yaml }), "task.yaml"));
  const { task } = await start(schema, { task: input, world });
  const { expected } = await prepareTask(task);
  return async (sql) => {
    const { agent, changes } = await open(task);
    await agent.exec(sql);
    return (await matchChanges(await changes(), expected, shapesOf(task.world))).map(({ message }) => message);
  };
}

const ROWS = `
  create table seats (event integer, day date, holder text, primary key (event, day));
  create table log (line text);
  insert into orders (status) values ('placed'), ('cancelled');`;

const SQLITE = `
  create table orders (id integer not null primary key autoincrement, status varchar(20) not null, gift bool,
    quantity integer, balance decimal default 100.10, zip varchar(10), reason text not null default '', due datetime,
    meta text check ((json_valid("meta") or "meta" is null)), updated_at datetime, updated_on date);
  ${ROWS}`;

const POSTGRES = `
  create type status as enum ('placed', 'paid', 'cancelled');
  create table orders (id bigserial primary key, status status not null, gift boolean, quantity integer,
    balance numeric(10, 2) default 100.10, zip varchar(10), reason text not null default '', due timestamp(6),
    meta jsonb, updated_at timestamp(6), updated_on date,
    sent timestamptz, token uuid, opens time, code char(4), rates numeric(4, 2)[], slots timestamptz[]);
  ${ROWS}`;

const setting = (fields) => `expect: [{ update: orders, key: 1, with: { ${fields} } }]`;
const set = (fields) => `update orders set ${fields} where id = 1`;

function spellings(database, schema, cases) {
  test.each(cases)("%s is met by %s, and not by %s", async (written, right, wrong) => {
    const grade = await graderOn(database, schema, setting(written));
    expect(await grade(set(right))).toEqual([]);
    expect(await grade(set(wrong))).toEqual([expect.stringMatching(/^orders 1: .* should be /)]);
  });
}

function mistakes(database, schema, cases) {
  test.each(cases)("%s is refused", (yaml, message) =>
    expect(graderOn(database, schema, yaml)).rejects.toThrow(message),
  );
}

function onEitherDatabase(database, schema) {
  spellings(database, schema, [
    ["zip: 01234", "zip = '01234'", "zip = '1234'"],
    ["zip: +15550100", "zip = '+15550100'", "zip = '15550100'"],
    ["quantity: 07", "quantity = 7", "quantity = 70"],
    ["gift: 1", "gift = true", "gift = false"],
    ["gift: { not: 0 }", "gift = true", "gift = false"],
    ['quantity: { not: { oneOf: ["0", "1"] } }', "quantity = 2", "quantity = 1"],
    ['balance: "80.10"', "balance = 80.1", "balance = 80.11"],
    ["balance: 0.10", "balance = balance - 100", "balance = balance - 99.99"],
    ["balance: { min: 0.10 }", "balance = balance - 100", "balance = 0.09"],
    ["balance: { not: { equals: 5 } }", "balance = 6", "balance = 5"],
    ["meta: { a: 1, b: [] }", `meta = '{"b": [], "a": 1}'`, `meta = '{"a": "1", "b": []}'`],
    ["due: 2026-03-02 09:00:00 UTC", "due = '2026-03-02 09:00:00'", "due = '2026-03-02 09:00:01'"],
  ]);

  mistakes(database, schema, [
    [setting("zip: 1.10"), /zip can never be 1.1: .*text/],
    [setting("status: { not: [placed, cancelled] }"), /status can never be \[/],
    [setting("quantity: { gte: 2 }"), /quantity can never be \{/],
    [setting("gift: { not: no }"), /gift can never be "no"/],
    [setting("due: now"), /due can never be "now"/],
    [setting("reason: { not: null }"), /reason can never be null/],
    [setting("quantity: { min: 5, max: 2 }"), /`min` is above `max`/],
    ["expect: [{ delete: orders, key: 9007199254740993.0 }]", /too long for a number/],
    ["expect: [{ delete: seats, key: 1 }]", /the key of seats is event, day/],
    ["expect: [{ delete: log, key: 1 }]", /log has no key/],
    ["expect: [{ delete: orders, key: 1, times: 2 }]", /one row/],
    ["{ given: { orders: [{ id: 1, zip: 1.10 }] }, expect: [] }", /zip can never be 1.1/],
    ["{ given: { orders: [{ id: 9007199254740993.0, status: paid }] }, expect: [] }", /too long for a number/],
  ]);

  test("saving a row that was already right does not stand in for the change that is expected", async () => {
    const grade = await graderOn(database, schema, "expect: [{ update: orders, with: { status: cancelled } }]");
    const cancel = "update orders set status = 'cancelled', updated_at = current_timestamp where id =";
    expect(await grade(`${cancel} 1`)).toEqual([]);
    expect(await grade(`${cancel} 2`)).toEqual(['Missing: a change of a row of orders to status "cancelled".']);
  });

  test("a time stamp alone is not the change of a row", async () => {
    const grade = await graderOn(database, schema, "expect: [{ update: orders, key: 1 }]");
    expect(await grade(set("quantity = 1, updated_at = current_timestamp"))).toEqual([]);
    expect(await grade(set("updated_at = current_timestamp"))).toEqual(["Missing: a change of orders 1."]);
  });

  test("today's date is a stamp, and money that is taken and put back is no change", async () => {
    const grade = await graderOn(database, schema, "expect: []");
    expect(await grade(set("updated_on = current_date, balance = balance + 1000.07 - 1000.07"))).toEqual([]);
    expect(await grade(set("updated_on = '2001-01-01'"))).toHaveLength(1);
  });

  test("a row may have an expected change and one that is allowed once", async () => {
    const allow = "allow: [{ update: orders, key: 1, with: { quantity: 2 }, times: 1 }]";
    const grade = await graderOn(database, schema, `${setting("status: paid")}\n${allow}`);
    expect(await grade(set("status = 'paid', quantity = 2"))).toEqual([]);
    expect(await grade(set("status = 'paid', quantity = 3"))).toHaveLength(1);
  });

  test("a key that holds a time can be spelt in any way", async () => {
    const slots = `create table slots (room integer, at timestamp, primary key (room, at));
      insert into slots values (1, '2026-03-02 09:00:00'), (1, '2026-03-02 10:00:00')`;
    const grade = await graderOn(database, slots, "expect: [{ delete: slots, key: [1, 2026-03-02T09:00:00Z] }]");
    expect(await grade("delete from slots where at = '2026-03-02 09:00:00'")).toEqual([]);
    expect(await grade("delete from slots where at = '2026-03-02 10:00:00'")).toHaveLength(2);
  });

  test("a 64-bit id names its own row, and not its neighbour", async () => {
    const given = "given: { orders: [{ id: 9007199254740993, status: paid }, { id: 9007199254740992, status: paid }] }";
    const grade = await graderOn(database, schema, `${given}\nexpect: [{ delete: orders, key: 9007199254740993 }]`);
    expect(await grade("delete from orders where id = 9007199254740993")).toEqual([]);
    expect(await grade("delete from orders where id = 9007199254740992")).toHaveLength(2);
  });

  test("a reference to the wrong row is told the right id, as the number that it is", async () => {
    const yaml = "expect: [{ insert: orders, as: order }, { insert: seats, with: { event: { ref: order } } }]";
    const grade = await graderOn(database, schema, yaml);
    const book = (event) =>
      `insert into orders (status) values ('paid'); insert into seats (event, day) values (${event}, '2026-03-02')`;
    expect(await grade(book(3))).toEqual([]);
    expect(await grade(book(1))).toEqual([expect.stringContaining("event is 1, should be 3 (the new order).")]);
  });

  test("a misspelt field in `ignore` is refused", () =>
    expect(graderOn(database, schema, "expect: []", { ignore: { orders: ["reasons"] } })).rejects.toThrow(
      'orders has no field "reasons"',
    ));

  test("ids that the application draws are generated, unless the task holds them", async () => {
    const prisma = `create table "Post" (id text not null primary key, title text);
      create table "Tag" (id text not null primary key, "postId" text references "Post" (id))`;
    const publish = tool({
      description: "Publishes a post.",
      input: z.object({ id: z.string().optional() }),
      async run({ id = randomUUID() }, { db }) {
        await db.Post.insert({ id, title: "Hello" });
        return db.Tag.insert({ id: randomUUID(), postId: id });
      },
    });
    const [first, second] = ["cjld2cjxh0000qzrmn831i7rn", "cjld2cyuq0000t3rmniod1foy"];
    const post = (id, tagged) =>
      `insert into "Post" values ('${id}', 'Hello'); insert into "Tag" values ('${randomUUID()}', ${tagged})`;
    const free = await graderOn(database, prisma, "solution: [{ tool: publish }]", { tools: { publish } });
    expect(await free(post(first, `'${first}'`))).toEqual([]);
    expect(await free(post(first, "null"))).toHaveLength(1);

    const yaml = `{ user: { says: Publish ${first} }, solution: [{ tool: publish, args: { id: ${first} } }] }`;
    const named = await graderOn(database, prisma, yaml, { tools: { publish } });
    expect(await named(post(first, `'${first}'`))).toEqual([]);
    expect(await named(post(second, `'${second}'`))).not.toEqual([]);
  });
}

describe("SQLite", () => {
  onEitherDatabase(onSqlite, SQLITE);
  spellings(onSqlite, SQLITE, [
    ["quantity: { not: false }", "quantity = 1", "quantity = 0"],
    ["due: 2026-03-02T09:00:00Z", "due = 1772442000000", "due = 1772442000"],
    ["due: { min: 2026-03-02 }", "due = 1772442000000", "due = 1772342000000"],
  ]);
});

describeWithPostgres("Postgres", () => {
  onEitherDatabase(onPostgres, POSTGRES);
  const token = "A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11";
  spellings(onPostgres, POSTGRES, [
    [`token: ${token}`, `token = '${token}'`, "token = gen_random_uuid()"],
    ["opens: 9:30", "opens = '09:30'", "opens = '09:30:01'"],
    ["code: AB", "code = 'AB'", "code = 'ABC'"],
    ["rates: [1.5, 2]", "rates = '{1.5, 2}'", "rates = '{2, 1.5}'"],
    ["slots: { contains: 2026-03-02T10:00+01:00 }", "slots = '{2026-03-02 09:00Z}'", "slots = '{2026-03-02 10:00Z}'"],
  ]);
  mistakes(onPostgres, POSTGRES, [
    [setting("status: { not: canceled }"), /status can never be "canceled".*cancelled/],
    [setting("rates: 1.5"), /rates can never be 1.5/],
  ]);

  test("a time in `given` is the instant that it is in `expect`, whatever the server's zone", async () => {
    const zoned = `${POSTGRES}
      do $$ begin execute format('alter database %I set timezone = ''Asia/Tokyo''', current_database()); end $$;`;
    const times = "due: 2026-03-02T09:00:00+02:00, sent: 2026-03-02 09:00";
    const yaml = `{ given: { orders: [{ id: 1, ${times} }] }, expect: [{ delete: orders, where: { ${times} } }] }`;
    const grade = await graderOn(onPostgres, zoned, yaml);
    expect(await grade("delete from orders where id = 1")).toEqual([]);
  });
});
