import { expect, test } from "vitest";
import { defineWorld, Refusal, table, tool, z } from "../../src/index.ts";
import { openSandbox } from "../../src/sandbox/memory.ts";
import { snapshot } from "../../src/sandbox/snapshot/index.ts";
import { endstate, scratch } from "../support/cli.ts";
import { testLong } from "../support/needs.ts";
import { jsonLines } from "../support/project.ts";
import { sandboxFor, tasksOn } from "./contract.ts";
import { brief, onSqlite } from "./sql-support.ts";

/** A store in this process, which hands out its own objects. */
function shop({ world, ...options } = {}) {
  const store = { carts: [{ id: "left over" }] };
  const backend = snapshot({ reset: (rows) => Object.assign(store, rows), read: () => store, ...options });
  const does = (run) => tool({ description: "A tool.", input: z.looseObject({}), run });
  const tools = {
    add: does(async ({ item, refuse }, { db, send }) => {
      store.carts[0].items.push(item);
      if (refuse) throw new Refusal("Too late.");
      await send({ channel: "email", to: "ann" });
      return db.carts.get("a");
    }),
    order: does(async (_, { db }) => db.orders.insert({ item: (await db.carts.get("a")).items[0] })),
    write: does((_, { db }) => db.carts.delete("a")),
  };
  const seed = { carts: [{ id: "a", owner: "ann", items: [] }] };
  return {
    store,
    backend,
    load: (...tasks) => tasksOn(defineWorld({ name: "shop", backend, seed, tools, ...world }), ...tasks),
  };
}

test("a store starts from the seed and `given`, and each change has the call that made it", async () => {
  const { store, load } = shop();
  const sandbox = await sandboxFor((await load({ given: { carts: [{ id: "a", items: ["pen"] }, { id: "b" }] } }))[0]);
  expect(await sandbox.changes()).toEqual([]);
  const after = { id: "a", owner: "ann", items: ["pen", "ink"] };
  expect((await sandbox.call("add", { item: "ink" })).result).toEqual(after);
  store.carts.pop();
  expect(await sandbox.changes()).toEqual([
    expect.objectContaining({ table: "$messages", call: 1 }),
    { op: "update", table: "carts", key: "a", before: { ...after, items: ["pen"] }, after, call: 1 },
    { op: "delete", table: "carts", key: "b", before: { id: "b" } },
  ]);
  expect(brief((await sandbox.call("add", { item: "cup", refuse: true })).changes)).toEqual(["update carts a"]);
  await expect(sandbox.call("write", {})).rejects.toThrow("db.carts can only be read");
});

test("trials take turns on a store, and each has its own copy of the database beside it", async () => {
  const [task] = await shop({
    database: onSqlite.backend("create table orders (id integer primary key, item text)"),
  }).load({
    given: { orders: [{ id: 7 }], carts: [{ id: "b" }] },
  });
  const trial = async (item) => {
    const sandbox = await openSandbox(task);
    const { result } = await sandbox.call("add", { item }, 1);
    await sandbox.call("order", {}, 2);
    const seen = [
      result.items,
      brief(await sandbox.changes()),
      await sandbox.rows.count("orders"),
      await sandbox.rows.count("carts"),
    ];
    return sandbox.close().then(() => seen);
  };
  const items = ["a", "b", "c", "d"];
  expect(await Promise.all(items.map(trial))).toEqual(
    items.map((item) => [[item], ["insert $messages 1", "insert orders 8", "update carts a"], 2, 2]),
  );
});

test("a change inside a Set or a Map is seen", async () => {
  const store = { tags: new Set(), prices: new Map() };
  const backend = snapshot({ reset() {}, read: () => ({ things: [{ id: 1, ...store }] }) });
  const sandbox = await sandboxFor((await tasksOn(defineWorld({ name: "shop", backend }), {}))[0]);
  store.tags.add("new");
  store.prices.set("pen", 2n);
  expect(await sandbox.changes()).toMatchObject([{ after: { tags: ["new"], prices: { pen: "2" } } }]);
});

test("hooks that would give a wrong verdict are refused", async () => {
  const loading = (options) => shop(options).load({});
  await expect(loading({ read: () => ({ carts: [] }) })).rejects.toThrow("did not take the seed rows of carts");
  await expect(loading({ read: () => ({ carts: Promise.resolve([]) }) })).rejects.toThrow('a promise in "carts"');
  await expect(loading({ read: () => [] })).rejects.toThrow("did not return an object");
  await expect(loading({ reset: () => Promise.reject(new Error("down")) })).rejects.toMatchObject({
    code: "backend_unavailable",
  });
  await expect(loading({ database: onSqlite.backend("create table carts (id)") })).rejects.toThrow("both the database");
  const tables = { sessions: table({ row: z.object({ id: z.string() }) }) };
  const blind = shop({ world: { tables }, read: () => ({ carts: [{ id: "a" }] }) });
  await expect(blind.load({})).rejects.toThrow('does not return the table "sessions"');

  const { store, load } = shop({ reset() {} });
  const [plain, withRow] = await load({}, { given: { carts: [{ id: "b" }] } });
  await expect(openSandbox(withRow)).rejects.toThrow("given carts 0: the store did not take this row");
  store.carts.push({ id: "stray" });
  await expect(openSandbox(plain)).rejects.toThrow("rows of carts are left after `reset`");
});

testLong("two runs of an app take turns on one store, and what it writes as it starts is no change", async () => {
  const cwd = scratch({
    "store.log": "",
    "tasks/one.yaml": "id: one\nuser: { says: Hello. }\nexpect: [{ insert: lines, with: { value: said } }]",
    "server.cjs": `const log = (line) => require("node:fs").appendFileSync("store.log", line + "\\n");
      log("started");
      require("node:http").createServer((_, response) => {
        log("said");
        response.setHeader("content-type", "application/json").end('{ "text": "Well.", "done": true }');
      }).listen(process.env.PORT, "127.0.0.1");`,
    "endstate.config.mjs": `import { readFileSync, writeFileSync } from "node:fs";
      import { defineSuite, defineWorld } from "endstate";
      import { snapshot } from "endstate/snapshot";
      const backend = snapshot({
        reset: () => writeFileSync("store.log", ""),
        read: () => ({ lines: readFileSync("store.log", "utf8").split("\\n").filter(Boolean) }),
      });
      export default defineSuite({ worlds: [defineWorld({ name: "app", backend })], app: { start: "node server.cjs", turn: "/chat" } });`,
  });
  const run = async (out) => {
    const { code, stderr } = await endstate(["run", ".", "--agent", "app", "-k", "3", "--out", out], { cwd });
    expect(code, stderr).toBe(0);
    expect(
      jsonLines(cwd, out, "verdicts.jsonl").map(({ status }) => status),
      stderr,
    ).toEqual(["pass", "pass", "pass"]);
  };
  await Promise.all([run("one"), run("two")]);
});
