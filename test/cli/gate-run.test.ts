import { expect, test } from "vitest";
import { endstate, scratch } from "../support/cli.ts";
import { jsonLines } from "../support/project.ts";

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
}, 120_000);

test("the gate rejects none of the built-in solutions", async () => {
  const { stdout } = await endstate(["run", "builtin", "--agent", "scripted:solver", "-k", "1", "--gate", "--json"]);
  expect(JSON.parse(stdout)).toMatchObject({ graded: 507, gate: { blocked: 0, stopped: 0, letThrough: 0 } });
});
