import { EndstateError } from "../../base/errors.ts";
import { suggest } from "../../base/words.ts";
import type { Suite, Task } from "../../task/task.ts";
import type { OfficialWorld } from "../companies/compat/index.ts";
import { officialWorlds } from "../companies/official.ts";
import type { SuiteRequest } from "../kind.ts";
import { readAgent } from "./agent.ts";
import { checkoutRoot, findTests } from "./checkout.ts";
import { NAME } from "./conventions.ts";
import { readHarness } from "./harness.ts";
import { readScenario, type Scenario } from "./scenario.ts";
import { taskOf } from "./task.ts";
import { testCaseOf } from "./test-case.ts";

export async function readSuite({ source, world, harness }: SuiteRequest): Promise<Suite | undefined> {
  const root = checkoutRoot(source);
  return root === undefined ? undefined : loadThinkingBox(root, { worlds: world, harness });
}

/** Reads the released tasks of a checkout. With `worlds`, the files of the other worlds are not opened. */
export async function loadThinkingBox(
  root: string,
  options: { worlds?: readonly string[]; harness?: string } = {},
): Promise<Suite> {
  const chosen = options.worlds?.length ? options.worlds.map(worldNamed) : undefined;
  const others = officialWorlds.filter((official) => chosen && !chosen.includes(official));
  const agent = readAgent(root);
  const scenarios = new Map<OfficialWorld, Scenario>();
  const tasks: Task[] = [];
  const ungradable: { id: string; reason: string }[] = [];

  for (const { id, read } of findTests(root, (file) => !others.some(({ scenario }) => file.startsWith(scenario)))) {
    const written = read();
    const test = testCaseOf(written);
    const official = (chosen ?? officialWorlds).find(({ scenario }) => scenario === test.scenario);
    if (!official) {
      if (!chosen) ungradable.push({ id, reason: `its scenario ${test.scenario} is not one of the benchmark's` });
      continue;
    }
    const scenario = scenarios.get(official) ?? readScenario(official, root, agent);
    scenarios.set(official, scenario);
    const task = taskOf(id, written, test, scenario);
    if (typeof task === "string") ungradable.push({ id, reason: task });
    else tasks.push(task);
  }
  const toolWords = [...scenarios.values()].every(({ hasToolWords }) => hasToolWords);
  const published = { agentPrompt: agent !== undefined, toolWords, ...readHarness(root, options.harness) };
  return { name: NAME, tasks, ungradable, published, close: async () => {} };
}

function worldNamed(name: string): OfficialWorld {
  const official = officialWorlds.find(({ world }) => world.name === name);
  if (official) return official;
  throw new EndstateError("bad_option", `ThinkingBox-Bench has no world "${name}".`, {
    hint: suggest(
      name,
      officialWorlds.map(({ world }) => world.name),
    ),
  });
}
