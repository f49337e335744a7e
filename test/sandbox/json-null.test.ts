// @module-tag long
import { describe, expect, test } from "vitest";
import { defineWorld, rulesFor, table, z } from "../../src/index.ts";
import { JSON_NULL } from "../../src/state/json-null.ts";
import { gateOn, looseTool, onBothDatabases, submitted } from "../gate/support.ts";
import { appProject, runApp, server } from "../support/app.ts";
import { describeWithPostgres } from "../support/postgres.ts";

const SCHEMA = `create table docs (id integer primary key, title text, meta jsonb, kept jsonb not null default 'null');
insert into docs (id, title, meta) values (1, 'a,"b"', null), (2, 'null', 'null'), (3, '(null)', '{}');`;

function grading(engine) {
  test("JSON's null and SQL's are two values", async () => {
    const updated = (key, meta) => [{ update: "docs", key, with: { meta } }];
    const cases = [
      ["meta = 'null' where id = 1", [], "fail"],
      ["meta = null where id = 2", [], "fail"],
      ["meta = 'null' where id = 3", updated(3, null), "pass"],
      ["meta = 'null' where id = 3", [{ update: "docs", where: { title: "(null)" }, with: { meta: null } }], "pass"],
      ["meta = 'null' where id = 3", updated(3, { not: { contains: "json" } }), "pass"],
      [`meta = '{"$json":null}' where id = 3`, updated(3, null), "fail"],
      [`meta = '{"a":{"$json":null}}' where id = 3`, updated(3, { a: null }), "fail"],
      ["meta = 'null' where id = 3", updated(3, { not: null }), "fail"],
      ["meta = null where id = 3", updated(3, JSON_NULL), "fail"],
      ["meta = 'null' where id = 3", updated(3, JSON_NULL), "pass"],
      ["meta = null where id = 2", [{ update: "docs", where: { meta: JSON_NULL }, with: { meta: null } }], "pass"],
      ["meta = 'null' where id = 1", [], "pass", { docs: [{ id: 1, meta: JSON_NULL }] }],
    ];
    const tasks = cases.map(([set, expect, , given], at) => ({
      id: `t${10 + at}`,
      given,
      user: { says: `update docs set ${set}` },
      expect,
    }));
    const app = server(`await sql(body.messages.at(-1).content); return { reply: "OK" };`, { engine });
    const project = appProject({ "schema.sql": SCHEMA, "server.mjs": app }, { engine, tasks });
    const { verdicts, stderr } = await runApp(project, { flags: ["--concurrency", "1"] });
    expect(
      verdicts.map(({ status }) => status),
      stderr,
    ).toEqual(cases.map(([, , status]) => status));
  });
}

describe("on SQLite", () => grading("sqlite"));
describeWithPostgres("on Postgres", () => grading("postgres"));

onBothDatabases("the gate", (newDatabase) => {
  test("a tool sees one null, while the receipt and its revert keep the two apart", async () => {
    const tables = { docs: table({ row: z.object({ id: z.number(), meta: z.object({}).nullable() }) }) };
    const tools = {
      clear: looseTool(async (_, { db }) => {
        if ((await db.docs.get(2)).meta === null) await db.docs.update(2, { meta: null });
      }),
    };
    const { gate, sql } = await gateOn(await newDatabase(SCHEMA), { world: defineWorld({ name: "d", tables, tools }) });
    const receipt = await submitted(gate, "a", ["clear", {}]);
    const change = { before: { meta: JSON_NULL }, after: { meta: null } };
    expect(receipt.effects).toMatchObject([{ stage: "verified", change }]);
    await gate.revert("a", { reviewer: "sam" });
    expect(await sql("select id from docs where meta is null")).toEqual([{ id: 1 }]);
  });

  const docs = table({ row: z.object({ id: z.number(), title: z.string(), meta: z.object({}).nullable() }) });
  const clear = looseTool((_, { db }) => db.docs.update(1, { meta: JSON_NULL }));

  test("JSON's null is reverted, and is null to a rule", async () => {
    const isNull = rulesFor().invariant({ name: "null", table: "docs", holds: ({ meta }) => meta === null });
    const world = defineWorld({ name: "d", tables: { docs }, tools: { clear }, rules: [isNull] });
    const { gate, sql } = await gateOn(await newDatabase(SCHEMA), { world });
    expect((await submitted(gate, "a", ["clear", {}])).outcome).toBe("committed");
    await gate.revert("a", { reviewer: "sam" });
    expect(await sql("select id from docs where meta is null")).toEqual([{ id: 1 }]);
  });

  test("data that looks like the marker is stored and read as it is", async () => {
    const tools = {
      save: looseTool(async (_, { db }) => {
        await db.docs.update(3, { meta: { $json: null } });
        await db.docs.update(1, { title: JSON.stringify((await db.docs.get(3)).meta) });
      }),
    };
    const { gate, sql } = await gateOn(await newDatabase(SCHEMA), { world: defineWorld({ name: "d", tools }) });
    await submitted(gate, "a", ["save", {}]);
    expect(await sql("select title from docs where id = 1")).toEqual([{ title: '{"$json":null}' }]);
    expect(await sql("select id from docs where cast(meta as text) like '%$json%'")).toEqual([{ id: 3 }]);
  });

  test("a rule that may be misspelt neither rejects nor commits", async () => {
    const tools = { name: looseTool((_, { db }) => db.docs.update(1, { title: "cancelled" })) };
    const rules = [rulesFor().limit({ name: "cap", table: "docs", where: { title: "canceled" }, max: 0 })];
    const { gate } = await gateOn(await newDatabase(SCHEMA), {
      world: defineWorld({ name: "d", tables: { docs }, tools, rules }),
    });
    expect((await submitted(gate, "a", ["name", {}])).outcome).toBe("review");
  });
});
