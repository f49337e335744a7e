// @module-tag long
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { sqlTool } from "../../src/gate/index.ts";
import { defineWorld, z } from "../../src/index.ts";
import { sandboxFor, tasksOn } from "../sandbox/contract.ts";
import { brief, onPostgres } from "../sandbox/sql-support.ts";
import { endstate, scratch } from "../support/cli.ts";
import { describeIf } from "../support/needs.ts";
import { hasPartners, inExamples, NEEDS_PARTNERS } from "../support/partners.ts";
import { postgresUrl, scratchPostgres } from "../support/postgres.ts";
import { jsonLines } from "../support/project.ts";
import { drafted, gateOn } from "./support.ts";

const SCHEMA = readFileSync(inExamples("orms/schema.sql"), "utf8");
const node = (args, cwd, env) => promisify(execFile)(process.execPath, args, { cwd, env: { ...process.env, ...env } });

// `generate` does not use the schema engine, but downloads it unless it is told where one is.
const generatePrisma = () =>
  node([inExamples("node_modules/prisma/build/index.js"), "generate"], inExamples("orms"), {
    PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
    CHECKPOINT_DISABLE: "1",
  });

/** The examples have their own copy of `pg`, as an application may. */
async function toolsOn(orm) {
  if (orm === "prisma") await generatePrisma();
  const { default: on } = await import(inExamples(`orms/${orm}.mjs`));
  const does = (run) =>
    sqlTool({ description: "A tool.", input: z.looseObject({}), run: (args, { client }) => run(on(client), args) });
  return {
    lines: does((shop, args) => shop.lines(args)),
    restock: does((shop, args) => shop.restock(args)),
    place: does((shop, args) => shop.place(args)),
    place_or_restock: does((shop, args) => shop.place(args).catch(() => shop.restock({ product: 2 }))),
  };
}

describeIf(hasPartners && postgresUrl, `${NEEDS_PARTNERS}, and ENDSTATE_TEST_POSTGRES`)("an application's code", () => {
  test.each(["pg", "drizzle", "kysely", "prisma"])("on %s does the same in a test and at the gate", async (orm) => {
    const world = defineWorld({ name: "shop", tools: await toolsOn(orm), backend: onPostgres.backend(SCHEMA) });
    const sandbox = await sandboxFor((await tasksOn(world, {}))[0]);
    const { gate, sql } = await gateOn(await scratchPostgres(SCHEMA), { world });
    const stock = async () => (await sql("select stock from products order by id")).map((row) => row.stock);
    const draft = await drafted(gate, "a");

    for (const { call } of [sandbox, draft.agent]) {
      expect(await call("place", { products: [1] })).toMatchObject({ outcome: "ok", result: 1 });
      expect((await call("lines", { order: 1 })).result).toEqual([{ name: "Teapot", stock: 4 }]);
      // The second line breaks a constraint, and takes the order and the first line with it.
      const refused = await call("place", { products: [1, 2] });
      expect(refused).toMatchObject({ outcome: "refused", result: { error: expect.stringMatching(/stock_check/) } });
      expect((await call("place_or_restock", { products: [1, 2] })).outcome).toBe("ok");
    }
    expect(await stock()).toEqual([5, 0]);
    const { done, effects } = await draft.submit();
    const expected = ["insert lines 1", "insert orders 1", "update products 1", "update products 2"];
    expect([brief(effects.map(({ change }) => change)), brief(await sandbox.changes())]).toEqual([expected, expected]);
    expect([done, await stock()]).toEqual([true, [4, 1]]);

    const counting = await drafted(gate, "b", ["restock", { product: 1 }], ["place", { products: [1, 1] }]);
    const reading = await drafted(gate, "c", ["lines", { order: 1 }], ["restock", { product: 2 }]);
    const selling = await drafted(gate, "d", ["place", { products: [2] }]);
    await sql("update products set stock = case id when 1 then stock + 10 else 0 end");
    const receipts = [await reading.submit(), await selling.submit(), await counting.submit()];
    expect(receipts.map(({ outcome }) => outcome)).toEqual(["conflict", "conflict", "committed"]);
    expect(await stock()).toEqual([13, 0]);
  });

  test("examples/shop leaves the same rows with and without the gate, and passes its task", async () => {
    const env = { DATABASE_URL: postgresUrl };
    const { stdout } = await node(["shop/main.mjs"], inExamples(), env);
    const [, direct, gated] = stdout.split(/^\w.*\n/m);
    expect(direct).toMatch(/paid \$80.*paid \$600.*Teapot: returned, \$80 refunded, 7 in stock/s);
    expect(gated.split(/ {2}order 2 waits for a person.*\n/)).toEqual([
      direct.slice(0, direct.indexOf("\n") + 1),
      direct.slice(direct.indexOf("\n") + 1),
    ]);

    for (const flags of [[], ["--gate"]]) {
      const out = join(scratch(), "out");
      const args = ["run", "shop", "--agent", "scripted:solver", "-k", "1", "--out", out, ...flags];
      const { code, stderr } = await endstate(args, { cwd: inExamples(), env });
      expect(code, stderr).toBe(0);
      expect(jsonLines(out, "verdicts.jsonl")).toMatchObject([{ status: "pass", findings: [] }]);
    }
  });
});
