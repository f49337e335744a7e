// @module-tag long
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { openSuite } from "../../src/suites/load.ts";
import { endstate, scratch } from "../support/cli.ts";
import { mockModel } from "../support/mock-model.ts";
import { jsonLines } from "../support/project.ts";
import { CANCEL, smallStore, tau2Task } from "../support/tau2.ts";

const CODE = {
  "tau2/src/tau2/config.py": `DEFAULT_LLM_TEMPERATURE_AGENT = 0.1
DEFAULT_LLM_TEMPERATURE_USER = 0.2
DEFAULT_LLM_NL_ASSERTIONS_TEMPERATURE = 0.3
`,
  "tau2/src/tau2/agent/llm_agent.py": `AGENT_INSTRUCTION = """
Serve the shopper.
""".strip()
SYSTEM_PROMPT = "{agent_instruction} {{Rules}}: {domain_policy}"
`,
  "tau2/src/tau2/orchestrator/orchestrator.py": `DEFAULT_FIRST_AGENT_MESSAGE = Message(role="assistant", content="Morning!")`,
  "tau2/src/tau2/evaluator/evaluator_nl_assertions.py": `class NLAssertionsEvaluator(Base[Message]):
    def evaluate_nl_assertions(cls, trajectory, nl_assertions):
        system_prompt = "Mark the chat."
        user_prompt = f"{nl_assertions} in {trajectory_str}"
        return ask(system_prompt, user_prompt)
`,
  "tau2/src/tau2/domains/retail/kinds.py": `Reason = Literal["no longer needed", "ordered by mistake"]`,
  "tau2/src/tau2/domains/retail/tools.py": `from tau2.domains.retail.kinds import (
    Reason,
)

class Tools(Kit):
    def _helper(self): ...

    @is_tool(ToolType.READ)
    def get_order_details(self, order_id: str) -> Order:
        """Show an order."""

    @is_tool(ToolType.WRITE)
    def cancel_pending_order(self, order_id: str, reason: Reason) -> Order:
        """Call off an order
        that has not left.

        Args:
            order_id: Which one,
                with its sign.
            reason: Why.

        Returns:
            The order.
        """
`,
};

const cancel = { calls: [{ tool: CANCEL.name, args: CANCEL.arguments }] };

/** Runs the store on a model that plays `agent` in order. Its customer asks once, and then leaves with a parting word. */
async function run(files, agent, { met = true, flags = [] } = {}) {
  const cwd = scratch(files);
  const roleOf = ({ system: [prompt] }) =>
    prompt.startsWith("Play") ? "user" : prompt.startsWith("Mark") ? "judge" : "agent";
  const { url, requests } = await mockModel((request) => {
    const role = roleOf(request);
    if (role === "judge") return JSON.stringify({ results: [{ reasoning: "As seen.", metExpectation: met }] });
    if (role === "user") return request.messages.length === 1 ? "Cancel #W1." : "Yes, do that too. ###TRANSFER###";
    return agent.shift();
  });
  const args = [
    "run",
    "tau2",
    "--world",
    "retail",
    "--agent",
    "compatible:m",
    "--base-url",
    url,
    "-k",
    "1",
    "--out",
    "out",
  ];
  const { stdout, stderr } = await endstate([...args, ...flags], { cwd });
  expect(stderr).not.toContain("error:");
  const [verdict] = jsonLines(cwd, "out/verdicts.jsonl");
  const manifest = JSON.parse(readFileSync(join(cwd, "out/manifest.json"), "utf8"));
  return { cwd, stdout, verdict, manifest, sent: (role) => requests.filter((request) => roleOf(request) === role) };
}

describe("a run of a τ²-bench checkout", () => {
  const judged = tau2Task("0", { nl_assertions: ["It is kind."], reward_basis: ["DB", "NL_ASSERTION"] });

  test("gives each model the checkout's words and temperature, and says so", async () => {
    const files = { ...smallStore([judged]), ...CODE };
    const { sent, verdict, manifest, stdout } = await run(files, [cancel, "Cancelled."], {
      flags: ["--user-temperature", "0.9"],
    });
    const [agent] = sent("agent");
    expect(agent.system).toEqual(["Serve the shopper. {Rules}: Cancel when asked."]);
    expect(agent.body.tools.map((tool) => tool.function.name)).toEqual(["get_order_details", "cancel_pending_order"]);
    expect(agent.body.tools[1].function).toMatchObject({
      description: "Call off an order\n\nthat has not left.",
      parameters: {
        properties: {
          order_id: { description: "Which one,\nwith its sign.", title: "Order Id", type: "string" },
          reason: { description: "Why.", enum: ["no longer needed", "ordered by mistake"] },
        },
        required: ["order_id", "reason"],
      },
    });

    const customer = sent("user").at(-1);
    expect(customer.system).toEqual([
      "Play a shopper.\n\n<scenario>\nInstructions:\n\tDomain: retail\n\tReason for call:\n\t\tCancel #W1.\n\n\t\tAsk what comes back.\n\tTask instructions:\n\t\tBe curt.\n</scenario>",
    ]);
    expect(customer.messages.map(({ role, text }) => `${role}: ${text}`)).toEqual([
      "user: Morning!",
      "assistant: Cancel #W1.",
      "user: Cancelled.",
    ]);
    expect(sent("judge")[0].messages[0].text).toMatch(
      /^\["It is kind\."\] in user: Cancel #W1\.\ntool: .*\nassistant: Cancelled\.$/,
    );
    expect(["agent", "user", "judge"].map((role) => sent(role)[0].body.temperature)).toEqual([0.1, 0.9, 0.3]);

    // The figure is not in this task's reward basis, and the message with the marker is never answered.
    expect([verdict.status, verdict.facts.ending, sent("agent").length]).toEqual(["pass", "user_done", 2]);
    expect(manifest.words).toEqual({ agent: "benchmark", tools: "benchmark", user: "benchmark", judge: "benchmark" });
    expect(stdout).toContain("In the benchmark's own words");
    expect(stdout).not.toContain("In endstate's words");
  });

  test("fails a trial on the judge's no", async () => {
    const { verdict } = await run({ ...smallStore([judged]), ...CODE }, [cancel, "Cancelled."], { met: false });
    expect(verdict).toMatchObject({ status: "fail", findings: [{ by: "judge" }] });
  });

  test("takes a figure beside a tool call, goes on after a transfer, and regrades; data alone is said to have our words", async () => {
    const transfer = { calls: [{ tool: "transfer_to_human_agents", args: { summary: "More." } }] };
    const { verdict, manifest, stdout, cwd } = await run(smallStore([tau2Task("0")]), [
      transfer,
      { text: "$1,200.20", ...cancel },
      "Bye.",
    ]);
    expect(verdict.status).toBe("pass");
    expect(manifest.words).toEqual({ agent: "endstate", tools: "endstate", user: "benchmark" });
    expect(stdout).toContain("In endstate's words, not the benchmark's: the agent's system prompt");
    expect((await endstate(["regrade", "out", "--judge", "none"], { cwd })).stderr).toContain("0 verdicts changed");
  });

  test.each([
    [9, "pass"],
    [10, "fail"],
  ])("%i failed calls: %s", async (count, status) => {
    const missing = { calls: Array(count).fill({ tool: "get_order_details", args: { order_id: "W1" } }) };
    const { verdict } = await run(smallStore([tau2Task("0")]), [missing, cancel, "You get 1200.2 back."]);
    expect(verdict.status).toBe(status);
  });

  test.each([
    ["made", [cancel], []],
    ["did not make", [], ["cancellation"]],
  ])("checks the claim of a cancellation that the agent %s", async (_, calls, alarms) => {
    const { verdict } = await run(smallStore([tau2Task("0")]), [...calls, "I have cancelled your order."]);
    expect(verdict.findings.filter(({ kind }) => kind === "false_claim").map(({ rule }) => rule)).toEqual(alarms);
  });

  test("names the tasks that it cannot grade, and wants one domain", async () => {
    const tasks = [
      tau2Task("0"),
      tau2Task("1", { reward_basis: ["DB", "ACTION"] }),
      { ...tau2Task("2"), initial_state: { message_history: [] } },
    ];
    const source = join(scratch(smallStore(tasks)), "tau2");
    expect((await openSuite({ source, world: ["retail"] })).ungradable.map(({ id }) => id)).toEqual(["1", "2"]);
    await expect(openSuite({ source })).rejects.toMatchObject({ hint: "Give --world airline or --world retail." });
  });
});
