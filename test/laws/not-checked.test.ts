// What was not read, reached or compared is reported as that, and meets no requirement unless it was turned off by name.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { testSuite } from "endstate/testing";
import { expect, onTestFinished, test } from "vitest";
import { endstate } from "../support/cli.ts";
import { agentFor, byId, generateCases, onEachBackend, project, REPLY, recorded, runArgs } from "./library.ts";

// Every agent here leaves the right state, so only a check that did not run can hold back a pass.
const right = generateCases(20, 33).filter(
  ({ status, calls }) => status === "pass" && !calls.some(({ tool }) => tool === "hang_up"),
);
const withReply = (reply) =>
  right.map((one, at) => (at % 2 === 0 ? { ...one, task: { ...one.task, reply }, checksReply: true } : one));
const skipped = ({ unchecked = [] }, name) => unchecked.some(({ check }) => check === name);
const PASS_ALL = ["--require", "passAllK>=1"];

onEachBackend((backend) => {
  test("rubrics that no judge read", async () => {
    const cases = withReply({ rubrics: ["Is it polite?"] });
    const cwd = project(backend, cases);
    const run = await recorded(cwd, runArgs(await agentFor(cases), ...PASS_ALL));
    expect(byId(cases, ({ id }) => skipped(run.verdictOf(id), "rubrics"))).toEqual(
      byId(cases, (one) => "checksReply" in one),
    );
    expect(run.code).not.toBe(0);
    expect(run.stdout).toContain("Not checked: rubrics");
    expect((await endstate(["report", "out", ...PASS_ALL, "--allow-unchecked", "rubrics"], { cwd })).code).toBe(0);

    const suite = testSuite(cwd);
    onTestFinished(() => suite.close());
    const [{ id, calls }] = cases;
    const agent = async ({ call }) => {
      for (const { tool, args } of calls) await call(tool, args);
      return REPLY;
    };
    await expect(suite.assertPasses(id, { agent })).rejects.toThrow("Not checked: rubrics");
    expect(await suite.assertPasses(id, { agent, judge: "none" })).toHaveLength(1);
  });

  test("an end that was not reached", async () => {
    const cases = right.map((one, at) => ({ ...one, outage: at % 3 === 0 ? 500 : undefined }));
    const run = await recorded(project(backend, cases), runArgs(await agentFor(cases), ...PASS_ALL));
    expect(byId(cases, ({ id }) => run.verdictOf(id).status)).toEqual(
      byId(cases, ({ outage }) => (outage ? "error" : "pass")),
    );
    expect(run.code).not.toBe(0);
  });

  test("replies that were not seen", async () => {
    const cases = withReply({ mentions: ["sorry"] });
    const cwd = project(backend, cases);
    writeFileSync(
      join(cwd, "calls.jsonl"),
      cases.map(({ id, calls }) => JSON.stringify({ task: id, steps: calls })).join("\n"),
    );
    const lines = (await endstate(["replay", ".", "calls.jsonl", "--json"], { cwd })).stdout.trim().split("\n");
    expect(byId(cases, (_, at) => skipped(JSON.parse(lines[at]), "reply"))).toEqual(
      byId(cases, (one) => "checksReply" in one),
    );
  });
});
