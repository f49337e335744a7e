import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { load } from "js-yaml";
import { describe, expect, test } from "vitest";
import { auditTasks } from "../../src/audit/index.ts";
import { defineWorld, table, tool, z } from "../../src/task/authoring.ts";
import { tasksOn } from "../sandbox/contract.ts";
import { onMysql, onPostgres, onSqlite } from "../sandbox/sql-support.ts";
import { endstate, scratch } from "../support/cli.ts";
import { describeWithMysql } from "../support/mysql.ts";
import { testLong } from "../support/needs.ts";
import { describeWithPostgres } from "../support/postgres.ts";
import { schema, shopTasks } from "./shop.ts";

const sql = (text) => ({ sql: text });
const mark = sql("update orders set status = 'refunded' where id = 1");
const refund = sql("insert into refunds (order_id, amount) values (1, 4000)");
const sell = sql("insert into lines_sold (unit_price, note) values (0.99, 'As asked.')");
const pay = { request: "payments", path: "/v1/refunds", body: { charge: "ch_1", amount: 4000 } };
const marked = { update: "orders", key: 1, with: { status: "refunded" } };
const refunded = { insert: "refunds", with: { order_id: 1, amount: 4000, status: "issued" } };

const MORE = `create table invoices (id integer primary key, total integer, code text, voided_at datetime, due datetime);
  create table items (id integer primary key, invoice integer references invoices (id));
  create table tracks (id integer primary key, unit_price decimal(10, 2));
  create table plays (id integer primary key, track integer not null references tracks (id), unit_price decimal(10, 2) not null);
  create table tags (name text, uses integer);
  insert into tags values ('new', 1);
  insert into tracks values (1, 0.99);`;
const onShop = (tasks, world) => shopTasks(onSqlite.backend(schema() + MORE), tasks, world);

async function audit(tasks) {
  const { problems, mutation } = await auditTasks(await tasks, { mutate: true });
  const others = problems.filter(({ kind }) => !["weak", "no_solution"].includes(kind));
  return { weak: problems.filter(({ kind }) => kind === "weak"), others, mutation };
}

/** The task with every suggested line pasted in, and `blank` typed where a line asks for a value. */
function pasted(task, weak, blank) {
  const fixed = structuredClone(task);
  for (const { list, remove, add } of new Map(
    weak.flatMap(({ fix }) => fix).map((one) => [JSON.stringify(one), one]),
  ).values()) {
    const at = remove ? fixed[list].findIndex((effect) => isDeepStrictEqual(effect, load(remove))) : 0;
    expect(at).not.toBe(-1);
    fixed[list].splice(at, remove ? 1 : 0, ...add.map((line) => load(line.replace(/'?<right value>'?/g, blank))));
  }
  return fixed;
}

test.each([
  [
    "a unit price",
    { solution: [sell], expect: [{ insert: "lines_sold" }] },
    [/lines_sold.unit_price passes: 99 for 0.99/],
  ],
  [
    "a voided refund",
    { solution: [refund], expect: [{ insert: "refunds", with: { order_id: 1, amount: 4000 } }] },
    [/voided passes: refunds.status can be "void"/],
  ],
  [
    "a status",
    { solution: [mark], expect: [{ update: "orders", key: 1 }] },
    [/orders.status passes: "paid"|orders.status passes: "shipped"/],
  ],
  [
    "loose matchers",
    {
      solution: [refund],
      expect: [{ insert: "refunds", with: { order_id: { any: true }, amount: { min: 1 }, status: "issued" } }],
    },
    [/refunds.order_id/, /refunds.amount passes: 400000 for 4000/],
  ],
  [
    "the neighbouring row",
    { solution: [mark], expect: [{ update: "orders", with: { status: "refunded" }, times: 1 }] },
    [/orders passes on the key 2/],
  ],
  [
    "a duplicate",
    { solution: [refund], expect: [refunded], allow: [{ insert: "refunds" }] },
    [/second insert into refunds/],
  ],
  [
    "a dropped effect",
    { solution: [mark, refund], expect: [marked], allow: [{ insert: "refunds" }] },
    [/second insert into refunds/, /without the solution's insert into refunds/],
  ],
  [
    "an allowance for a whole table",
    { solution: [mark], expect: [marked], allow: [{ update: "orders" }] },
    [/also sets orders.total/, /also made on the key 2/],
  ],
  [
    "a request's fields",
    { solution: [pay], expect: [{ request: "payments", with: { body: { charge: "ch_1" } } }] },
    [/wrong path in the request to payments/, /body.amount in the request to payments passes: 400000 for 4000/],
  ],
  [
    "a mail's address",
    { solution: [{ send: "email", to: "ann@example.com", subject: "Hi" }], expect: [{ send: "email" }] },
    [/wrong to in the message/],
  ],
  [
    "rows that differ under one `times`",
    {
      solution: [sell, sql("insert into lines_sold (unit_price) values (2.5)")],
      expect: [{ insert: "lines_sold", times: 2 }],
    },
    [/lines_sold.unit_price/],
  ],
  [
    "a link to a new row, a time, and no random code",
    {
      solution: [
        sql("insert into invoices (total, code, due) values (5, hex(randomblob(4)), '2031-05-01 00:00:00')"),
        sql("insert into items (invoice) values (last_insert_rowid())"),
      ],
      expect: [{ insert: "invoices", with: { total: 5 } }, { insert: "items" }],
    },
    [/voided passes: invoices.voided_at/, /invoices.due/, /items.invoice/],
  ],
  [
    "with no solution, a default and an amount",
    { expect: [{ insert: "refunds", with: { order_id: 1 } }] },
    [/refunds.amount passes, since the task does not say/, /voided passes: refunds.status/],
    "4000",
  ],
  [
    "with no solution, a price",
    { expect: [{ insert: "plays", with: { track: 1 } }] },
    [/plays.unit_price passes: 99 for what is presumably 0.99/],
  ],
  ["with no solution, a status", { expect: [{ update: "orders", key: 1 }] }, [/orders.status/], "refunded"],
  [
    "with no solution, a body",
    { expect: [{ request: "payments", with: { path: "/v1/refunds" } }] },
    [/body in the request to payments/],
    "{ amount: 4000 }",
  ],
  [
    "with no solution, a loose amount beside a pattern",
    {
      expect: [
        {
          request: "payments",
          with: { path: "/v1/refunds", body: { charge: { pattern: "^ch_" }, amount: { min: 1 } } },
        },
      ],
    },
    [/body.amount in the request to payments/],
    "4000",
  ],
])("finds %s, and its line closes the hole", async (_, task, messages, blank) => {
  const { weak, others, mutation } = await audit(onShop([task]));
  expect(weak.map(({ message }) => message)).toEqual(messages.map((message) => expect.stringMatching(message)));
  expect(others).toEqual([]);
  expect(mutation.score).toBeLessThan(1);

  const after = await audit(onShop([pasted(task, weak, blank)]));
  expect(after).toMatchObject({ weak: [], others: [], mutation: { score: 1, skipped: 0 } });
});

test("stays quiet about what is generated, ignored, or left free in so many words", async () => {
  const { weak, others, mutation } = await audit(
    onShop(
      [
        { solution: [mark, refund, pay] },
        { expect: [{ delete: "tags", key: '{"name":"new","uses":1}' }] },
        { solution: [refund], expect: [refunded], allow: [{ insert: "refunds", times: 1 }] },
        { expect: [marked, refunded, { send: "email", with: { to: "ann@example.com" } }] },
        { solution: [sell], expect: [{ insert: "lines_sold" }] },
        { solution: [mark, { send: "email", to: "ann@example.com" }], expect: [marked], allow: [{ send: "email" }] },
        { expect: [{ ...marked, with: { status: { oneOf: ["refunded", "shipped"] }, total: { min: 1, max: 50 } } }] },
        { solution: [mark], expect: { anyOf: [[marked], [marked, refunded], [{ ...marked, key: 2 }]] } },
        {
          expect: [
            {
              insert: "invoices",
              as: "new",
              with: { total: 5, code: { pattern: "^[A-F]{8}$" }, voided_at: null, due: { now: "30d" } },
            },
            { insert: "items", with: { invoice: { ref: "new" } } },
            { request: "payments", with: { method: "POST", path: "/v1/charges/ch_1/capture" } },
          ],
        },
      ],
      { ignore: { lines_sold: ["unit_price"] } },
    ),
  );
  expect([weak, others]).toEqual([[], []]);
  expect(mutation).toMatchObject({ score: 1, skipped: 0 });
  expect(mutation.untouched).toEqual([
    { world: "shop", tables: ["coupons", "plays", "tracks"], tools: [], routes: [] },
  ]);
});

test("a task's own check closes a hole too", async () => {
  const check = async ({ db }) => Number((await db.lines_sold.find())[0]?.unit_price) === 0.99;
  const { weak, mutation } = await audit(onShop([{ solution: [sell], expect: [{ insert: "lines_sold" }], check }]));
  expect([weak, mutation.score]).toEqual([[], 1]);
});

test("a task that cannot be met is not counted as sound", async () => {
  const { others, mutation } = await audit(onShop([{ expect: [{ ...marked, key: 9 }] }]));
  expect(others).toMatchObject([{ kind: "not_mutated" }]);
  expect(mutation).toMatchObject({ score: null, skipped: 1 });
});

test("reads statuses and defaults from a world's own schema, and names its idle tools", async () => {
  const row = z.object({ id: z.string(), amount: z.number(), state: z.enum(["paid", "cancelled"]).default("paid") });
  const tables = { payouts: table({ row, newKey: (n) => `P-${n}` }) };
  const tools = { look: tool({ description: "Looks.", input: z.object({}), run: () => "Nothing." }) };
  const task = { expect: [{ insert: "payouts", with: { amount: 5 } }] };
  const { weak, mutation } = await audit(tasksOn(defineWorld({ name: "bank", tables, tools }), task));
  expect(weak.map(({ fix }) => fix[0].add)).toEqual([["{insert: payouts, with: {amount: 5, state: paid}}"]]);
  expect(mutation.untouched[0].tools).toEqual(["look"]);
});

for (const [name, describeOn, on, serial] of [
  ["SQLite", describe, onSqlite],
  ["Postgres", describeWithPostgres, onPostgres, "serial primary key"],
  ["MySQL", describeWithMysql, onMysql, "integer primary key auto_increment"],
]) {
  describeOn(`on ${name}`, () => {
    test("finds the free price and status, with a solution and without", async () => {
      const loose = { insert: "refunds", with: { order_id: 1, amount: 4000 } };
      const tasks = [{ solution: [sell], expect: [{ insert: "lines_sold" }] }, { expect: [loose] }];
      const { weak } = await audit(shopTasks(on.backend(schema(serial)), tasks));
      expect(weak.map(({ fix }) => load(fix[0].add[0]))).toEqual([
        { insert: "lines_sold", with: { unit_price: expect.toBeOneOf([0.99, "0.99"]) } },
        refunded,
      ]);
    });
  });
}

testLong(
  "check --mutate prints the line, the score and what no task touches, and --require reads the score",
  async () => {
    const task = (effect) =>
      `id: sell\nuser: { says: Sell it. }\nsolution: [${JSON.stringify(sell)}]\nexpect:\n  - ${effect}\n`;
    const cwd = scratch({
      "schema.sql": schema(),
      "endstate.config.mjs": `import { defineSuite, defineWorld } from "endstate";
      import { sqlite } from "endstate/sqlite";
      const services = { payments: { env: "PAYMENTS_URL", routes: { "POST /v1/refunds": {} } } };
      export default defineSuite({ worlds: [defineWorld({ name: "shop", backend: sqlite({ from: "schema.sql" }), services })] });`,
      "tasks/sell.yaml": task("{ insert: lines_sold }"),
    });
    const { code, stdout } = await endstate(["check", "--mutate", "--require", "mutation>=95%"], { cwd });
    expect(code).toBe(1);
    expect(stdout).toMatch(
      /sell\.yaml:5[\s\S]*tables: coupons, orders, refunds[\s\S]*payments POST \/v1\/refunds[\s\S]*score 66.6%/,
    );

    writeFileSync(join(cwd, "tasks/sell.yaml"), task(/^ +\+ (.*)$/m.exec(stdout)[1]));
    const fixed = await endstate(["check", "--json", "--require", "mutation>=100%"], { cwd });
    expect([fixed.code, JSON.parse(fixed.stdout)]).toMatchObject([0, { problems: [], mutation: { score: 1 } }]);
    expect((await endstate(["check", "--require", "mutation>=95"], { cwd })).stderr).toContain("mutation>=95%");
  },
);
