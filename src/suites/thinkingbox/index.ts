import type { Suite, Task } from "../../task/task.ts";
import type { SuiteRequest } from "../kind.ts";
import { idsNamed } from "../select.ts";
import { readAgent } from "./agent.ts";
import { checkoutRoot, findTests, readRelease } from "./checkout.ts";
import { NAME } from "./conventions.ts";
import { readHarness } from "./harness.ts";
import { readScenario, type Scenario } from "./scenario.ts";
import { taskOf } from "./task.ts";
import { testCaseOf } from "./test-case.ts";
import { WORLDS, type WorldListing, worldNamed, worldOfFile } from "./worlds.ts";

/** Reads the released tasks of a checkout, and as far as their list allows, only the chosen ones. */
export async function readSuite(request: SuiteRequest): Promise<Suite | undefined> {
  const root = checkoutRoot(request.source);
  if (root === undefined) return undefined;
  const chosen = request.world?.length ? request.world.map(worldNamed) : undefined;
  const release = readRelease(root);
  const named = idsNamed(release?.ids.filter(mayBeIn(chosen)) ?? [], request);
  const isNeeded = !named
    ? mayBeIn(chosen)
    : request.wholeWorlds
      ? mayBeIn([...named].map(worldOfFile))
      : (id: string) => named.has(id);
  const agent = readAgent(root);
  const scenarios = new Map<WorldListing, Scenario>();
  const tasks: Task[] = [];
  const ungradable: { id: string; reason: string }[] = [];

  for (const { id, read } of findTests(root, release, isNeeded)) {
    const written = read();
    const test = testCaseOf(written);
    const listing = (chosen ?? WORLDS).find(({ scenario }) => scenario === test.scenario);
    if (!listing) {
      if (!chosen) ungradable.push({ id, reason: `its scenario ${test.scenario} is not one of the benchmark's` });
      continue;
    }
    const scenario = scenarios.get(listing) ?? (await readScenario(listing, root, agent));
    scenarios.set(listing, scenario);
    const task = taskOf(id, written, test, scenario);
    if (typeof task === "string") ungradable.push({ id, reason: task });
    else tasks.push(task);
  }
  const toolWords = [...scenarios.values()].every(({ hasToolWords }) => hasToolWords);
  const published = { agentPrompt: agent !== undefined, toolWords, ...readHarness(root, request.harness) };
  return { name: NAME, tasks, ungradable, published, close: async () => {} };
}

/** Tests a file's name or a test's id. One that is named after no world may be of any. */
function mayBeIn(worlds: readonly (WorldListing | undefined)[] = WORLDS): (name: string) => boolean {
  return (name) => worlds.includes(undefined) || [undefined, ...worlds].includes(worldOfFile(name));
}
