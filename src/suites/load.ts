import { statSync } from "node:fs";
import { EndstateError } from "../base/errors.ts";
import type { Suite, Task } from "../task/task.ts";
import { assembleSuite, configIn, loadProject } from "./project.ts";
import { type Selection, selectTasks } from "./select.ts";
import { isCodeFile } from "./task-files.ts";

export interface SuiteRequest extends Selection {
  /** `builtin`, a folder or config file of the user's, a thinkingbox-data checkout, or a τ-bench folder. */
  readonly source: string;
  /** Fixes the tasks of a suite that is generated. */
  readonly seed?: number;
  /** How many tasks `builtin` generates. */
  readonly tasks?: number;
}

export interface OpenSuite extends Suite {
  /** The tasks that were asked for. `tasks` may hold more. */
  readonly chosen: readonly Task[];
}

/** Loads a suite of any kind. Close it when done, so that its backends clean up. */
export async function openSuite(request: SuiteRequest, { mayBeEmpty = false } = {}): Promise<OpenSuite> {
  const suite = await load(request);
  try {
    if (suite.tasks.length > 0 || !mayBeEmpty) requireDistinctTasks(suite);
    return { ...suite, chosen: selectTasks(suite, request) };
  } catch (error) {
    await suite.close();
    throw error;
  }
}

export async function withSuite<Result>(
  request: SuiteRequest,
  use: (suite: OpenSuite) => Promise<Result>,
): Promise<Result> {
  const suite = await openSuite(request);
  try {
    return await use(suite);
  } finally {
    await suite.close();
  }
}

const WHAT_A_SUITE_IS =
  "Name `builtin`, a folder with an endstate.config.ts (`endstate init` writes one), or a checkout of thinkingbox-data or tau-bench.";

const BUILTIN = "builtin";

export function requireBuiltin(source: string, flag: string): void {
  if (source === BUILTIN) return;
  throw new EndstateError("bad_option", `${flag} is for the generated suite, and ${source} is not generated.`, {
    hint: `Name \`${BUILTIN}\` as the suite, or leave out ${flag}. To choose among tasks, use --task.`,
  });
}

async function loadBuiltin(request: SuiteRequest): Promise<Suite> {
  const { worlds, tasks } = await (await import("./builtin/suite.ts")).generateBuiltin(request);
  const written = tasks.map((input) => ({ input, locate: () => `${BUILTIN}:${input.id}` }));
  return assembleSuite(BUILTIN, worlds, written);
}

async function load(request: SuiteRequest): Promise<Suite> {
  const { source, world } = request;
  if (request.tasks !== undefined) requireBuiltin(source, "--tasks");
  if (source === BUILTIN) return loadBuiltin(request);

  const found = statSync(source, { throwIfNoEntry: false });
  if (!found) throw new EndstateError("not_found", `${source} does not exist.`, { hint: WHAT_A_SUITE_IS });

  const config = found.isDirectory() ? configIn(source) : isCodeFile(source) ? source : undefined;
  if (config) return loadProject(config);
  if (found.isDirectory()) {
    const { isThinkingBoxFolder, loadThinkingBox } = await import("./thinkingbox/index.ts");
    if (isThinkingBoxFolder(source)) return loadThinkingBox(source, { worlds: world });
    const { isTauBenchFolder, loadTauBench } = await import("./tau-bench/index.ts");
    if (isTauBenchFolder(source)) return loadTauBench(source);
  }
  throw new EndstateError("not_found", `${source} is not a suite.`, { hint: WHAT_A_SUITE_IS });
}

function requireDistinctTasks({ name, tasks, ungradable }: Suite): void {
  if (tasks.length === 0) {
    const [first] = ungradable;
    throw new EndstateError("bad_task", `${name} has no task that can be run.`, {
      hint: first ? `${first.id} cannot be graded: ${first.reason}.` : "Add a task file, such as tasks/first.yaml.",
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
