// @module-tag long
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { startEndstate } from "../support/cli.ts";
import { shopProject } from "../support/project.ts";
import { describeWithOpenEnv, describeWithPytest } from "../support/python.ts";

const tools = ["get_order", "cancel_order", "create_ticket", "add_comment"];
const CANCELLED = { id: "ORD-1001", status: "cancelled", total: 39.9 };
const TICKET = { id: "TKT-1", order_id: "ORD-1001", status: "open" };
const PASS = { status: "pass", findings: [] };
const FAIL = {
  status: "fail",
  findings: [
    { kind: "missing_effect", table: "orders" },
    { kind: "extra_effect", table: "tickets" },
  ],
};

/** Runs a script with nothing but the URL that `serve` prints. */
async function play(python, script) {
  const { output } = startEndstate(["serve", ".", "--port", "0"], { cwd: shopProject() });
  await expect.poll(() => output.stdout).toContain("Serving 2 tasks");
  const [url] = /http:\S+/.exec(output.stdout);
  const { stdout, stderr } = await python([fileURLToPath(new URL(`python/${script}`, import.meta.url)), url]);
  expect(stderr).toBe("");
  return JSON.parse(stdout);
}

function playsOverMcp(python) {
  test("plays a task to a pass and to a failure", async () => {
    const refusal = { isError: true, content: [{ text: expect.stringContaining("There is no order ORD-0.") }] };
    expect(await play(python, "play_mcp.py")).toMatchObject({
      right: { tools, refusal, result: CANCELLED, verdict: PASS },
      wrong: { tools, refusal, result: TICKET, verdict: FAIL },
    });
  });
}

describeWithPytest("the Python package mcp 2", playsOverMcp);
describeWithOpenEnv("the Python package mcp 1", playsOverMcp);

describeWithOpenEnv("the Python package openenv", (python) => {
  test("validates the server, and each client plays a task to a reward of 1 and of 0", async () => {
    const both = { task: expect.stringContaining("the wrong kettle"), tools, done: true };
    const refusal = { error: "There is no order ORD-0." };
    expect(await play(python, "play_openenv.py")).toMatchObject({
      validation: { passed: true, mode: "production" },
      GenericEnvClient: {
        right: { ...both, result: CANCELLED, rewards: [null, 1], verdict: PASS },
        wrong: { ...both, result: TICKET, rewards: [null, 0], verdict: FAIL },
      },
      MCPToolClient: {
        right: { ...both, refusal, result: CANCELLED, reward: 1 },
        wrong: { ...both, refusal, result: TICKET, reward: 0 },
      },
    });
  });
});
