import { z } from "zod";
import type { Locate, Path } from "../../base/files/document.ts";
import { isRecord, type Json, own } from "../../base/json.ts";
import type { Task } from "../../task/task.ts";
import { readAs } from "../../world/issues.ts";
import { setUpWorld } from "../../world/world.ts";
import { readPatch } from "./rows.ts";
import { knowledgeOf, type Scenario } from "./scenario.ts";
import { RESTORE, type TestCase, type WrittenTest } from "./test-case.ts";
import { isMap, withPlainNumbers } from "./yaml.ts";

const goldenCall = z.object({ tool: z.string().nullish(), parameters: z.record(z.string(), z.unknown()).nullish() });

export const taskConfig = z.object({
  data_patch: z.record(z.string(), z.array(z.unknown())).nullish(),
  golden_test_case: z.object({ tool_interactions: z.array(goldenCall).nullish() }).nullish(),
  rubrics_yesno: z.array(z.string()).nullish(),
});

/** The task that a test stands for, or the reason why it cannot be graded. */
export function taskOf(id: string, written: WrittenTest, test: TestCase, scenario: Scenario): Task | string {
  const { official, world, conventions } = scenario;
  const obstacle = scenario.unsupported ?? obstacleIn(written, test, official.scenario);
  if (obstacle) return obstacle;

  const inInit: Locate = (path) => written.locate(["init", official.scenario, ...path]);
  const init = own(test.init, official.scenario) ?? {};
  const merged = mergeInit(scenario.config, init);
  const config = readAs(taskConfig, merged, { locate: inInit, what: "a task's set-up", hint: RESTORE });
  if (!written.checks && !config.golden_test_case) return "it has neither test_code nor a golden_test_case";
  if (written.checks === "state and rubrics" && !config.rubrics_yesno) return "it checks rubrics_yesno but has none";

  const golden = goldenCalls(config.golden_test_case);
  const locate = (path: Path) => {
    const [part, table, ...rest] = path;
    if (part === "given") return inInit(["data_patch", conventions.origin.tableName?.(String(table)) ?? "", ...rest]);
    if (part !== "solution") return written.locate([]);
    const call = golden[Number(path.find((step) => typeof step === "number"))];
    return inInit(["golden_test_case", ...(call ? ["tool_interactions", call.at] : [])]);
  };
  const addsSources = isRecord(init) && init.sources !== undefined;
  return {
    id,
    world: addsSources ? setUpWorld(world, { knowledge: knowledgeOf(merged, inInit) }) : world,
    tags: test.tags,
    locate,
    given: readPatch(official, config.data_patch ?? {}, (path) => inInit(["data_patch", ...path])),
    user: { says: test.query, brief: test.user_context || undefined, knows: {}, followUps: [] },
    instructions: test.bot_instructions ?? undefined,
    allow: [],
    solution: { calls: golden.map(({ call }) => call) },
    pitfalls: [],
    reply: { mentions: [], never: [], rubrics: written.checks === "state" ? [] : (config.rubrics_yesno ?? []) },
    limits: {
      // The agent answers the query, and then each reply of the simulated user. With no brief there is no such user.
      turns: 1 + (test.user_context ? Math.max(0, test.max_user_sim_turns) : 0),
      ...(typeof test.max_agent_sim_turns === "number" && { steps: test.max_agent_sim_turns }),
    },
    ...conventions,
  };
}

/** The calls that name a tool, each with its place in the list. */
export function goldenCalls(written: z.output<typeof taskConfig>["golden_test_case"]) {
  return (written?.tool_interactions ?? []).flatMap(({ tool, parameters }, at) =>
    tool ? { at, call: { tool, args: withPlainNumbers(parameters ?? {}) as Json } } : [],
  );
}

function obstacleIn({ checks }: WrittenTest, test: TestCase, server: string): string | undefined {
  if (typeof checks === "object") return checks.ungradable;
  if (test.tags.some((tag) => tag.toLowerCase() === "skip")) return "it is tagged skip";
  if (test.history) return "it starts from a recorded history";
  const other = Object.keys(test.init).find((name) => name !== server);
  return other && `it also starts the server ${other}`;
}

/** Maps merge by key and lists concatenate. In every other case the test's value wins, even null. */
export function mergeInit(base: unknown, init: unknown): unknown {
  if (Array.isArray(base) && Array.isArray(init)) return [...base, ...init];
  if (!isMap(base) || !isMap(init)) return init;
  const merged = Object.entries(init).map(([key, value]) => [key, mergeInit(own(base, key), value)]);
  return { ...base, ...Object.fromEntries(merged) };
}
