import { expect, test } from "vitest";
import { defineWorld, table, tool, z } from "../../src/index.ts";
import { testSuite } from "../../src/testing/index.ts";

const row = z.object({ id: z.number(), data: z.json() });
const save = tool({ description: "Saves.", input: row, run: (args, { db }) => db.rows.insert(args) });
const suite = testSuite(defineWorld({ name: "w", tables: { rows: table({ row }) }, tools: { save } }));
const saving = (matcher, data) =>
  suite.assertChanges({ expect: [{ insert: "rows", with: { data: matcher } }] }, ({ call }) =>
    call("save", { id: 1, data }),
  );

test.each([
  [{ not: { contains: "admin" } }, { role: "user" }, { role: "Admin" }],
  [{ not: { contains: "admin" } }, null, { admin: true }],
  [{ not: { contains: "admin" } }, [{ role: "user" }], [{ role: "admin" }]],
  [{ not: { contains: { role: "admin" } } }, { role: "user", of: "admin" }, { role: "admin", since: 1 }],
  [{ not: { contains: { role: "admin" } } }, [{ role: "user" }], [{ role: "admin", since: 1 }]],
  [{ not: { contains: { role: "admin" } } }, '{"role":"user"}', '{"role":"admin"}'],
  [{ not: { contains: ["a", "b"] } }, ["a"], ["b", "c", "a"]],
  [{ not: { contains: 4111 } }, 12, 41112222],
  [{ not: { pattern: "^4111" } }, { card: "****" }, { card: "4111 1111" }],
  [{ not: { min: 100 } }, 99, "1,000"],
  [{ not: { max: "2026-03-02" } }, "2026-03-03", "yesterday"],
  [{ contains: { plan: { tier: { min: 2 } } } }, { plan: { tier: 2, seats: 5 }, id: 1 }, { plan: { tier: 1 } }],
])("%j takes %j and not %j", async (matcher, good, bad) => {
  expect(await saving(matcher, good)).toHaveLength(1);
  await expect(saving(matcher, bad)).rejects.toThrow(/rows 1: data is/);
});
