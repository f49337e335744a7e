// @module-tag long
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { endstate, scratch } from "../support/cli.ts";
import { describeWithPostgres, postgresUrl } from "../support/postgres.ts";
import { jsonLines, shopProject } from "../support/project.ts";

const sloppy = ["run", "builtin", "--world", "retail", "--agent", "scripted:sloppy", "-k", "1", "--json"];

test("a gated run's figures add up to the bare run's, and survive a report, a regrade and a resume", async () => {
  const cwd = scratch();
  const json = async (...args) => JSON.parse((await endstate(args, { cwd })).stdout);
  const bare = await json(...sloppy, "--out", "bare");
  const { gate } = await json(...sloppy, "--gate", "--out", "out");
  expect(bare.gate).toBeNull();
  expect(gate.stopped).toBeGreaterThan(0);
  expect(gate.stopped + gate.letThrough).toBe(bare.failed);
  const findings = jsonLines(cwd, "out", "verdicts.jsonl").flatMap((verdict) => verdict.findings);
  expect(findings.filter(({ kind }) => kind === "rule_broken")).toEqual([]);

  expect((await endstate(["report", "out"], { cwd })).stdout).toContain(`stopped ${gate.stopped} and let through`);
  const regraded = await endstate(["regrade", "out", "--json"], { cwd });
  expect(regraded.stderr).toContain("0 verdicts changed");
  expect(JSON.parse(regraded.stdout).gate).toEqual(gate);

  const ungated = await endstate([...sloppy, "--out", "out", "--resume"], { cwd });
  expect([ungated.code, ungated.stderr]).toEqual([2, expect.stringContaining("gate")]);
  expect((await json(...sloppy, "--gate", "--out", "out", "--resume")).gate).toEqual(gate);
});

test("the gate rejects none of the built-in solutions", async () => {
  const { stdout } = await endstate(["run", "builtin", "--agent", "scripted:solver", "-k", "1", "--gate", "--json"]);
  expect(JSON.parse(stdout)).toMatchObject({ graded: 507, gate: { blocked: 0, stopped: 0, letThrough: 0 } });
});

const SHOP_SQL = `
create table orders (id text primary key, status text not null, total numeric not null);
create table tickets (id text primary key, order_id text not null, status text not null);
create table comments (id text primary key, ticket_id text not null references tickets, text text not null);`;

/** The figures of a gated run of the shop, with a rule, and then of its regrade. */
async function gatedShop(backend) {
  const cwd = shopProject({ "schema.sql": SHOP_SQL });
  const config = `
    import { defineSuite, rulesFor, setUpWorld } from "endstate";
    import { postgres } from "endstate/postgres";
    import { sqlite } from "endstate/sqlite";
    import { shop } from "./endstate.config.ts";
    const rules = [rulesFor(shop.tables).states({ name: "new-ticket", table: "tickets", field: "status", initial: ["hold"] })];
    export default defineSuite({ worlds: [setUpWorld(shop, { rules, backend: ${backend} })] });`;
  writeFileSync(join(cwd, "gated.ts"), config);
  const figures = async (...args) => {
    const { passed, errors, gate } = JSON.parse((await endstate([...args, "--json"], { cwd })).stdout);
    return { passed, errors, gate };
  };
  const run = await figures("run", "gated.ts", "--agent", "scripted:sloppy", "-k", "10", "--gate", "--out", "out");
  return [run, await figures("regrade", "out")];
}

describe.each([
  ["SQLite", describe, 'sqlite({ from: "schema.sql" })'],
  ["Postgres", describeWithPostgres, `postgres({ from: "schema.sql", url: ${JSON.stringify(postgresUrl)} })`],
])("a gated run", (name, describeOn, backend) => {
  describeOn(`on ${name}`, () => {
    test("gives the figures that it gives in memory, and so does its regrade", async () => {
      const [inMemory] = await gatedShop("undefined");
      expect(inMemory.gate.stopped).toBeGreaterThan(0);
      expect(await gatedShop(backend)).toEqual([inMemory, inMemory]);
    });
  });
});

test("the rules that a gated run advises, once pasted, stop what it said and block no good trial", async () => {
  const cwd = shopProject();
  const gateWith = async (rules) => {
    writeFileSync(
      join(cwd, "gated.ts"),
      `import { rulesFor, setUpWorld } from "endstate";
      import suite from "./endstate.config.ts";
      const rule = rulesFor();
      export default { ...suite, worlds: [setUpWorld(suite.worlds[0], { rules: [${rules.map(({ code }) => code)}] })] };`,
    );
    const args = ["run", "gated.ts", "--agent", "scripted:sloppy", "-k", "60", "--gate", "--json"];
    return JSON.parse((await endstate(args, { cwd })).stdout).gate;
  };
  const before = await gateWith([]);
  const rules = before.advice.filter(({ kind }) => kind === "rule");
  const stops = rules.reduce((total, rule) => total + rule.stops, 0);
  expect(stops).toBeGreaterThan(0);
  expect(await gateWith(rules)).toMatchObject({
    letThrough: before.letThrough - stops,
    passed: before.passed,
    blocked: 0,
  });
});
