import { existsSync, readdirSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { EndstateError } from "../base/errors.ts";
import { importModule } from "../base/files/module.ts";
import { isRecord } from "../base/json.ts";
import { defineSuite, type SuiteConfig } from "../task/suite-config.ts";
import type { Suite } from "../task/task.ts";
import { readTask } from "../task/task-syntax.ts";
import { type World, withDiscovered } from "../world/world.ts";
import type { SuiteRequest } from "./kind.ts";
import { isCodeFile, readTaskFiles, type WrittenTask, writtenInCode } from "./task-files.ts";

const CONFIG_NAMES = ["ts", "mts", "js", "mjs", "cjs"].map((extension) => `endstate.config.${extension}`);

export function configIn(folder: string): string | undefined {
  const names = statSync(folder, { throwIfNoEntry: false })?.isDirectory() ? readdirSync(folder) : [];
  const [found] = CONFIG_NAMES.flatMap((wanted) => names.filter((name) => name.toLowerCase() === wanted));
  return found && join(folder, found);
}

export async function readSuite({ source }: SuiteRequest): Promise<Suite | undefined> {
  const isConfig = isCodeFile(source) && statSync(source, { throwIfNoEntry: false })?.isFile();
  const config = isConfig ? source : configIn(source);
  return config ? loadProject(config) : undefined;
}

/** Loads a user's own suite from its config file. */
async function loadProject(file: string): Promise<Suite> {
  const config = checkedConfig((await importModule(file)).default, file);
  const folder = dirname(file);
  const written: WrittenTask[] = [];
  // A new project has no tasks until the first is recorded.
  for (const entry of config.tasks ?? (existsSync(join(folder, "tasks")) ? ["tasks"] : [])) {
    if (typeof entry !== "string") written.push(writtenInCode(entry, file));
    else for (const task of await readTaskFiles(isAbsolute(entry) ? entry : join(folder, entry))) written.push(task);
  }
  const suite = await assembleSuite(config.name ?? basename(resolve(folder)), config.worlds, written, folder);
  const tasks = (config.tasks ?? ["tasks"]).flatMap((entry) =>
    typeof entry === "string" ? resolve(folder, entry) : [],
  );
  return { ...suite, app: config.app, paths: { config: file, tasks } };
}

/** Prepares the worlds' backends, and checks the tasks against what they hold. */
export async function assembleSuite(
  name: string,
  declared: readonly World[],
  written: readonly WrittenTask[],
  folder?: string,
): Promise<Suite> {
  const backends = new Set(declared.flatMap(({ backend }) => backend ?? []));
  const close = async () => {
    await Promise.all([...backends].map((backend) => backend.close?.()));
  };
  try {
    const worlds: World[] = [];
    for (const world of declared) {
      worlds.push(world.backend?.prepare ? withDiscovered(world, await world.backend.prepare(world, folder)) : world);
    }
    const tasks = written.map(({ input, locate }) => readTask(input, worlds, locate));
    return { name, tasks, worlds, ungradable: [], close };
  } catch (error) {
    await close().catch(() => {});
    throw error;
  }
}

export const isWorld = (value: unknown): value is World => isRecord(value) && isRecord(value.seed);

function checkedConfig(config: unknown, file: string): SuiteConfig {
  const refuse = (problem: string, hint: string): never => {
    throw new EndstateError("bad_file", `${file}: ${problem}.`, { hint });
  };
  const example = "End the file with `export default defineSuite({ worlds: [myWorld] })`.";
  if (!isRecord(config) || !Array.isArray(config.worlds)) return refuse("its default export is not a suite", example);
  if (config.tasks !== undefined && !Array.isArray(config.tasks))
    refuse("`tasks` is not a list", 'Write it like ["tasks"].');

  const names = config.worlds.map((world: unknown) => (isWorld(world) ? world.name : undefined));
  if (names.length === 0 || names.includes(undefined)) refuse("`worlds` must list what defineWorld returns", example);
  const twice = names.find((name, at) => names.indexOf(name) !== at);
  if (twice) refuse(`two worlds are named "${twice}"`, "Give each world its own name.");
  // A config may export a plain object.
  return defineSuite(config as unknown as SuiteConfig);
}
