import { fileURLToPath } from "node:url";
import { isRecord } from "../base/json.ts";
import { badOption } from "../base/options.ts";
import { openSuite } from "../suites/load.ts";
import { assembleSuite, isWorld } from "../suites/project.ts";
import { taskFinder } from "../suites/select.ts";
import type { Suite } from "../task/task.ts";
import type { World } from "../world/world.ts";

/** A suite with the worlds that a task written in a test may be set in. */
export interface LoadedSuite extends Suite {
  readonly worlds: readonly World[];
  readonly find: ReturnType<typeof taskFinder>;
}

export async function load(source: string | URL | World): Promise<LoadedSuite> {
  if (typeof source === "string") {
    return loaded(await openSuite({ source, seed: 1 }, { mayBeEmpty: true }));
  }
  // A test runner may have its own URL class, so `instanceof` will not do.
  if (isRecord(source) && "href" in source) return load(fileURLToPath(String(source.href)));
  if (isWorld(source)) return loaded(await assembleSuite(source.name, [source], []));
  throw badOption(
    "testSuite was given neither a path nor a world.",
    "Pass the folder that holds endstate.config.ts, or what defineWorld returns.",
  );
}

function loaded(suite: Suite): LoadedSuite {
  const worlds = suite.worlds ?? [...new Set(suite.tasks.map((task) => task.world))];
  return { ...suite, worlds, find: taskFinder(suite.tasks, suite) };
}
