// @module-tag long
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { testSuite } from "../../src/testing/index.ts";
import { scratch } from "../support/cli.ts";
import { SHOP_SQL } from "./contract.ts";
import { command, shopOn, withHooks } from "./mcp-support.ts";
import { onSqlite } from "./sql-support.ts";

const STORES = {
  hooks: (TRAIL) => ({ server: withHooks({ TRAIL }) }),
  SQLite: (TRAIL) => ({ server: { command, env: { PORT: "", TRAIL } }, database: onSqlite.backend(SHOP_SQL) }),
};

/** `started` lists the servers that trials have had, after the one that showed the world's tools. */
function reusing(store) {
  const trail = join(scratch(), "trail");
  const shop = testSuite(shopOn({ ...STORES[store](trail), reuse: true }));
  onTestFinished(() => shop.close());
  const started = () => readFileSync(trail, "utf8").match(/\d+/g).slice(1).map(Number);
  const hold = (given) =>
    shop.assertChanges({ given, expect: [{ update: "orders", key: "A", with: { status: "held" } }] }, ({ call }) =>
      call("set_order", { id: "A", status: "held" }),
    );
  return { shop, started, hold };
}

test.for(Object.keys(STORES))("with %s, one server takes trial after trial, each from its own rows", async (store) => {
  const { shop, started, hold } = reusing(store);
  const changes = [await hold({ orders: [{ id: "A", total: 99 }] }), await hold(), await hold()];

  expect(changes.map(([{ before }]) => before)).toEqual(
    [99, 10.5, 10.5].map((total) => ({ id: "A", status: "new", total })),
  );
  expect(started()).toHaveLength(1);
  await shop.close();
  expect(() => process.kill(started()[0], 0)).toThrow("ESRCH");
});

test.for(Object.keys(STORES))("with %s, a server that has died is replaced", async (store) => {
  const { shop, started, hold } = reusing(store);
  await expect(shop.assertChanges({ expect: [] }, ({ call }) => call("crash"))).rejects.toThrow("out of cheese");
  await hold();

  expect(started()).toHaveLength(2);
});

test("a server whose init hook leaves a row of the last trial is replaced", async () => {
  const { shop, started } = reusing("hooks");
  const opensTicket = () =>
    shop.assertChanges({ expect: [{ insert: "tickets" }] }, ({ call }) => call("open_ticket", { order_id: "B" }));

  expect([await opensTicket(), await opensTicket()].map(([{ key }]) => key)).toEqual(["T-2", "T-2"]);
  expect(started()).toHaveLength(2);
});
