import { describe, expect, test } from "vitest";
import { defineWorld, rulesFor, table, tool, z } from "../../src/index.ts";
import { describeWithPostgres } from "../support/postgres.ts";
import { sandboxFor, tasksOn } from "./contract.ts";
import { onPostgres, onSqlite } from "./sql-support.ts";

const row = z.object({
  id: z.number(),
  status: z.string().nullable(),
  amount: z.number(),
  at: z.string(),
  tags: z.array(z.string()),
});
const tables = { refunds: table({ row, instants: ["at"] }) };
const seed = {
  refunds: [
    { id: 1, status: "paid", amount: 9, at: "2026-03-01T10:00:00Z", tags: ["a"] },
    { id: 2, status: "open", amount: 100, at: "2026-03-01T12:00:00Z", tags: ["a", "b"] },
    { id: 3, status: null, amount: 20.5, at: "2026-03-02T00:00:00Z", tags: [] },
    { id: 4, status: "paid", amount: 100, at: "2026-02-01T00:00:00Z", tags: ["b"] },
  ],
};
const schema = (time) =>
  `create table refunds (id integer primary key, status text, amount numeric not null, at ${time} not null, tags jsonb not null)`;
const does = (run) => tool({ description: "A tool.", input: z.looseObject({}), run });
const tools = {
  find: does(async ({ where, options }, { db }) => [
    (await db.refunds.find(where, options)).map(({ id }) => id),
    await db.refunds.count(where),
  ]),
  newest: does(
    async (_, { db }) =>
      (await db.refunds.first({ at: { lt: new Date("2026-03-02") } }, { orderBy: { at: "desc" } })).id,
  ),
};

describe.each([
  ["in memory", describe, () => undefined],
  ["on SQLite", describe, () => onSqlite.backend(schema("datetime"))],
  ["on Postgres", describeWithPostgres, () => onPostgres.backend(schema("timestamptz"))],
])("a query", (name, describeOn, backend) => {
  const open = async () =>
    sandboxFor((await tasksOn(defineWorld({ name: "app", tables, seed, tools, backend: backend() }), {}))[0]);

  describeOn(name, () => {
    test("takes ranges, lists, an order and a limit", async () => {
      const { call } = await open();
      for (const [where, options, ids, count = ids.length] of [
        [{ amount: { gt: 9, lte: 100 } }, undefined, [2, 3, 4]],
        [{ amount: { lt: "20.5" } }, undefined, [1]],
        [{ at: { gte: "2026-03-01T13:00:00+02:00" } }, undefined, [2, 3]],
        [{ id: [1, 3, 9] }, undefined, [1, 3]],
        [{ id: [] }, undefined, []],
        [{ status: { in: ["open", null] } }, undefined, [2, 3]],
        [{ status: { not: "paid" } }, undefined, [2, 3]],
        [{ status: { notIn: ["open", null] }, amount: { eq: 100 } }, undefined, [4]],
        [{ status: { gt: "a" } }, undefined, [1, 2, 4]],
        [{ tags: ["a", "b"] }, undefined, [2]],
        [{}, { orderBy: { amount: "desc" }, limit: 3 }, [2, 4, 3], 4],
        [undefined, { orderBy: { status: "asc", at: "asc" } }, [2, 4, 1, 3]],
      ]) {
        expect([where, (await call("find", { where, options })).result]).toEqual([where, [ids, count]]);
      }
      expect((await call("newest")).result).toBe(2);
    });

    test("that is not understood is an error, and never an empty answer", async () => {
      const { call } = await open();
      for (const [where, options, said] of [
        [{ status: { contains: "pa" } }, undefined, 'the filter "contains"'],
        [{ amount: { $gt: 1 } }, undefined, 'the filter "$gt"'],
        [{ tags: { has: "a" } }, undefined, 'the filter "has"'],
        [{ amount: { gt: null } }, undefined, "cannot be compared"],
        [{ status: {} }, undefined, "empty filter"],
        [{ OR: [{ id: 1 }] }, undefined, '"OR"'],
        [{ where: { id: 1 } }, undefined, '"where"'],
        [{}, { take: 1 }, "orderBy"],
        [{}, { orderBy: { amont: "asc" } }, 'Did you mean "amount"?'],
      ]) {
        await expect(call("find", { where, options })).rejects.toThrow(said);
      }
      for (const where of [{ amount: { gt: "lots" } }, { at: { gt: "yesterday" } }]) {
        expect((await call("find", { where })).outcome).toBe("refused");
      }
    });
  });
});

test.each([[{ gt: 5 }], [[1, 2]]])("a limit refuses %j in its `where`", (amount) => {
  expect(() => rulesFor().limit({ name: "r", tool: "pay", where: { amount }, max: 1 })).toThrow(
    "no single value for amount",
  );
});
