import { existsSync } from "node:fs";
import { EndstateError } from "../base/errors.ts";
import { hideWeakPasswords } from "../base/secrets.ts";
import type { Suite, Task } from "../task/task.ts";
import { shapesOf, toolsOf } from "../world/world.ts";
import { requireBuiltin } from "./builtin/suite.ts";
import type { SuiteRequest } from "./kind.ts";
import { SUITE_KINDS, suiteHint } from "./registry.ts";
import { selectTasks } from "./select.ts";

export type { SuiteRequest };

export interface OpenSuite extends Suite {
  /** The tasks that were asked for. `tasks` may hold more. */
  readonly chosen: readonly Task[];
}

/** Loads a suite of any kind. Close it when done, so that its backends clean up. */
export async function openSuite(request: SuiteRequest, { mayBeEmpty = false } = {}): Promise<OpenSuite> {
  const suite = await load(request);
  try {
    if (suite.tasks.length > 0 || !mayBeEmpty) requireDistinctTasks(suite);
    hideWeakPasswords(() => ownWords(suite));
    return { ...suite, chosen: selectTasks(suite, request) };
  } catch (error) {
    await suite.close();
    throw error;
  }
}

export async function withSuite<Result>(
  request: SuiteRequest,
  use: (suite: OpenSuite) => Promise<Result>,
  options?: { readonly mayBeEmpty?: boolean },
): Promise<Result> {
  const suite = await openSuite(request, options);
  try {
    return await use(suite);
  } finally {
    await suite.close();
  }
}

async function load(request: SuiteRequest): Promise<Suite> {
  const { source } = request;
  if (request.tasks !== undefined) requireBuiltin(source, "--tasks");
  for (const { reader } of SUITE_KINDS) {
    const suite = await (await reader()).readSuite(request);
    if (suite) return suite;
  }
  const { embedded } = request;
  if (embedded && existsSync(source)) {
    throw new EndstateError(
      "not_found",
      `The results are of ${embedded.format} ${embedded.world}, which ${source} does not hold.`,
      {
        hint: `Give --suite a checkout of ${embedded.format} that has the ${embedded.world} data.`,
      },
    );
  }
  const problem = existsSync(source) ? "is not a suite" : "does not exist";
  throw new EndstateError("not_found", `${source} ${problem}.`, { hint: suiteHint() });
}

/** Rows and the customer's words are left out, since a config may have put a real password there. */
function ownWords({ name, worlds = [], tasks }: Suite): string {
  const all = [...new Set([...worlds, ...tasks.map(({ world }) => world)])];
  return JSON.stringify([
    name,
    all.map((world) => [world.name, world.policy, toolsOf(world), shapesOf(world)]),
    tasks.map(({ id, tags, instructions, expect, allow, reply }) => [id, tags, instructions, expect, allow, reply]),
  ]);
}

function requireDistinctTasks({ name, tasks, ungradable }: Suite): void {
  if (tasks.length === 0) {
    const [first] = ungradable;
    throw new EndstateError("bad_task", `${name} has no task that can be run.`, {
      hint: first
        ? `${first.id} cannot be graded: ${first.reason}.`
        : "Add a task file, such as tasks/first.yaml, or make one with `endstate record`.",
    });
  }
  const seen = new Map<string, Task>();
  for (const task of tasks) {
    const earlier = seen.get(task.id);
    if (earlier) {
      const message = `${task.locate(["id"])}: the id "${task.id}" is already used at ${earlier.locate(["id"])}.`;
      throw new EndstateError("bad_task", message, { hint: "Give each task its own id." });
    }
    seen.set(task.id, task);
  }
}
