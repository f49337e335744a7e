// @module-tag long
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { officialWorlds } from "../../src/suites/companies/official.ts";
import { openSuite } from "../../src/suites/load.ts";
import { toolsOf } from "../../src/world/world.ts";
import { endstate, scratch } from "../support/cli.ts";
import { mockModel } from "../support/mock-model.ts";

const PACKAGE = "tb_business_ops_servers_202606";
const SERVER = `data/servers/${PACKAGE}/${PACKAGE}`;
const { world, scenario, tables } = officialWorlds.find((official) => official.world.name === "retail");

const DATA = {
  ...Object.fromEntries(Object.values(tables).map(({ seedFile }) => [`${SERVER}/toolslib/${seedFile}`, "[]"])),
  [`data/dataset/scenario/${scenario}.yaml`]: JSON.stringify({
    world_state: { [scenario]: {} },
    tools: Object.keys(world.tools).map((name) => ({ name })),
    bot_instructions: "The policy.",
  }),
  "data/dataset/test_case/one.py": `def test_one(x, judge):
    """!
    scenario: ${scenario}
    query: Hello
    user_context: "You are Ann. STEP: none"
    init: {${scenario}: {rubrics_yesno: [Polite?]}}
    """
    validate_database(x)
    validate_rubrics_yesno(x, judge)
`,
};

const toolClass = (name, description, model) => `
class Some(Tool):
    @property
    def name(self) -> str:
        return "${name}"

    @property
    def description(self) -> str:
        """Not this."""
        return ${description}

    @property
    def request_model(self):
        return ${model}
`;

const CODE = {
  "data/dataset/agent/think.yaml": `system_instructions: Help out.
builtin_tools:
  - { name: Alarm, is_end_turn: true, description: Ring it., input_schema: { type: object } }
`,
  [`${SERVER}/mcp_${scenario}.py`]: `def initialize_sandbox_system():
    toolsets = [
        ToolSet(path="${PACKAGE}.toolslib.desk", namespace="zendesk"),  # first
        ToolSet(path="${PACKAGE}.toolslib.shop", namespace=None),
    ]
`,
  [`${SERVER}/toolslib/desk/tools/tables.py`]: `class Nothing(BaseModel):\n    pass\n${toolClass("get_tables", '"List."', "Nothing")}`,
  [`${SERVER}/toolslib/shop/models.py`]: `class Why(str, Enum):\n    """Reasons."""\n\n    LATE = "late"\n`,
  [`${SERVER}/toolslib/shop/tools/cancel.py`]: `from ..models import Why

class Input(BaseModel):
    """What to cancel."""

    model_config = ConfigDict(extra="forbid")

    order: str = Field(..., alias="order_id", description="The " 'order.', examples=["A-1"], min_length=1)
    cancellation_reason: Optional[Why] = Field(None, description="Why.")
${toolClass("cancel_order", '(\n            "Stop an "\n            "order."\n        )', "Input")}`,
};

const harness = (root) => ({
  [`${root}/thinkingbox/common/user_simulated_answer.py`]: `def _sanitize_content(content):
    replacements = {"STEP:": "step"}

SYSTEM_PROMPT = r"Play the caller."
USER_PROMPT = "{user_context}|{transcript}|{last_assistant_message}"
`,
  [`${root}/thinkingbox/common/judge.py`]: `SYSTEM_TEXT_YESNO = "Mark it."\nUSER_TEXT_YESNO = """\\\n{message}|{question}"""\n`,
  [`${root}/config/config_o4mini.yaml`]: "user_model: { temperature: 0.4 }\njudge_model: { temperature: 0 }\n",
});

async function run(files, ...flags) {
  const cwd = scratch(files);
  const roleOf = ({ role, system: [prompt] }) => ({ "Play the caller.": "user", "Mark it.": "judge" })[prompt] ?? role;
  const { url, requests } = await mockModel((request) =>
    roleOf(request) !== "agent" ? "Yes" : request.messages.length === 1 ? "Who is it?" : "Bye. <DONE>",
  );
  const args = [
    "run",
    "data",
    "--agent",
    "compatible:m",
    "--base-url",
    url,
    "-k",
    "1",
    "--out",
    "out",
    "--json",
    ...flags,
  ];
  const { stdout, stderr } = await endstate(args, { cwd });
  expect(stderr).not.toContain("error:");
  const [agent, user, judge] = ["agent", "user", "judge"].map((role) =>
    requests.find((request) => roleOf(request) === role),
  );
  const { words } = JSON.parse(readFileSync(join(cwd, "out/manifest.json"), "utf8"));
  return { summary: JSON.parse(stdout), words, agent, user, judge };
}

describe("ThinkingBox's own words", () => {
  test("the agent gets the checkout's prompt, and its tools in the server's order", async () => {
    const { agent, words } = await run({ ...DATA, ...CODE });
    const tools = agent.body.tools.map((tool) => tool.function);
    expect(agent.system.join("\n\n")).toBe("Help out.\n\nThe policy.");
    expect(tools.slice(0, 3).map(({ name, description }) => [name, description])).toEqual([
      ["Alarm", "Ring it."],
      ["zendesk_get_tables", "List."],
      ["cancel_order", "Stop an order."],
    ]);
    expect(tools[2].parameters).toEqual({
      additionalProperties: false,
      description: "What to cancel.",
      properties: {
        order_id: { description: "The order.", examples: ["A-1"], minLength: 1, type: "string" },
        cancellation_reason: {
          anyOf: [{ description: "Reasons.", enum: ["late"], title: "Why", type: "string" }, { type: "null" }],
          default: null,
          description: "Why.",
        },
      },
      required: ["order_id"],
      type: "object",
    });
    // This checkout has the code of only two tools.
    expect(tools).toHaveLength(Object.keys(world.tools).length + 1);
    expect(words).toEqual({ agent: "benchmark", tools: "endstate", user: "endstate", judge: "endstate" });
  });

  test.each([
    ["lies beside the data", "thinkingbox", []],
    ["is named", "elsewhere", ["--harness", "elsewhere"]],
  ])("the customer and the judge get the prompts of a harness that %s", async (_, root, flags) => {
    const { user, judge, words, summary } = await run({ ...DATA, ...harness(root) }, ...flags);
    expect(user.messages).toMatchObject([
      { text: "You are Ann. step none|User: Hello\n\nAssistant: Who is it?|Who is it?" },
    ]);
    expect(judge.messages).toMatchObject([{ text: "Bye. &lt;DONE&gt;|Polite?" }]);
    expect([user.body.temperature, judge.body.temperature]).toEqual([0.4, 0]);
    expect(words).toEqual({ agent: "endstate", tools: "endstate", user: "benchmark", judge: "benchmark" });
    expect(summary.passAt1).toBe(1);
    expect(summary.notices).toContain("In the benchmark's own words: the customer's prompt, the judge's prompt.");
  });

  test("a regrade does not let trials under other words be added to a run", async () => {
    const cwd = scratch(DATA);
    const run = (...more) => endstate(["run", "data", "--agent", "scripted:solver", "--out", "out", ...more], { cwd });
    await run("-k", "1");
    cpSync(scratch(CODE), cwd, { recursive: true });
    expect((await endstate(["regrade", "out"], { cwd })).stderr).toContain("Regraded 1 trial");
    expect((await run("-k", "2", "--resume")).stderr).toContain("Cannot resume");
  });

  const CANCEL = `${SERVER}/toolslib/shop/tools/cancel.py`;
  test.each([
    [
      "words that only running it would give",
      ['"order."', '"order." + more()'],
      /cancel\.py:\d+: .* cannot be read without running it/,
    ],
    ["a type that is not in the checkout", ["Optional[Why]", "Money"], /cancel\.py:9: .*Money is not defined/],
    ["a tool that takes other arguments", ['"order_id"', '"id"'], /has a tool cancel_order\(cancellation_reason, id\)/],
  ])("refuses %s", async (_, [from, to], message) => {
    const source = join(scratch({ ...DATA, ...CODE, [CANCEL]: CODE[CANCEL].replace(from, to) }), "data");
    await expect(openSuite({ source })).rejects.toThrow(message);
  });

  test("refuses a named harness that is none", async () => {
    const root = scratch(DATA);
    await expect(openSuite({ source: join(root, "data"), harness: root })).rejects.toThrow(/--harness .* has no/);
  });
});

test("τ-bench's tools and customer are in its own words", async () => {
  const [domain, task] = ["t/tau_bench/envs/airline", { instruction: "Be Ann.", actions: [], outputs: [] }];
  const root = scratch({
    ...Object.fromEntries(["flights", "reservations", "users"].map((name) => [`${domain}/data/${name}.json`, "{}"])),
    [`${domain}/wiki.md`]: "The policy.",
    [`${domain}/tools/think.py`]: `class Think(Tool):
    @staticmethod
    def get_info():
        return {"function": {"name": "think", "description": ("Mu" "se."), "parameters": {"properties": {"thought": {}}}}}
`,
    "t/tau_bench/envs/user.py": `class LLMUserSimulationEnv(Base):
    def build_system_prompt(self, instruction):
        return f"Fly.{instruction_display}End."

    def reset(self):
        self.messages = [{"content": self.prompt(a=b)}, {"content": "Morning!"}]
`,
    "t/historical_trajectories/gpt-4o-airline.json": JSON.stringify([{ task_id: 0, info: { task } }]),
  });
  const { tasks, published } = await openSuite({ source: join(root, "t") });
  expect(toolsOf(tasks[0].world)).toMatchObject([{ name: "think", description: "Muse." }]);
  expect(published.customer.write("Be Ann.", [])).toEqual({
    instructions: "Fly.\n\nInstruction: Be Ann.\nEnd.",
    messages: [{ role: "user", content: "Morning!" }],
  });
});

test("no tool of ours tells a model how little will do, since the policy decides that", () => {
  const listings = officialWorlds.flatMap((official) => toolsOf(official.world));
  const steering = listings.filter((tool) =>
    /no more than|as little as|is enough|are enough|suffice|need only/i.test(JSON.stringify(tool)),
  );
  expect(steering.map(({ name }) => name)).toEqual([]);
});
