// @module-tag long
import { expect, test } from "vitest";
import { endstate } from "../support/cli.ts";
import { shopProject } from "../support/project.ts";

test("replay holds a task that sets no limit to a run's 200 steps, or to --max-steps", async () => {
  const steps = Array(201).fill({ tool: "cancel_order", args: { id: "ORD-1001" } });
  const cwd = shopProject({ "calls.jsonl": JSON.stringify({ task: "cancel-order", steps }) });
  const status = async (...flags) =>
    JSON.parse((await endstate(["replay", ".", "calls.jsonl", "--json", ...flags], { cwd })).stdout).status;
  expect([await status(), await status("--max-steps", "201")]).toEqual(["fail", "pass"]);
});
