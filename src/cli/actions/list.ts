import { solveTask } from "../../episode/prepare.ts";
import { renderTask, renderTasks } from "../../report/suite.ts";
import { type SuiteRequest, withSuite } from "../../suites/load.ts";
import { toolsOf } from "../../world/world.ts";
import type { Io } from "../io.ts";

export interface ListOptions extends SuiteRequest {
  readonly json?: boolean;
  readonly export?: string;
}

export async function list(options: ListOptions, io: Io): Promise<number> {
  if (options.export !== undefined) return (await import("./export.ts")).exportTasks(options, options.export, io);
  return withSuite(options, async ({ name, chosen, ungradable }) => {
    const [only, ...others] = chosen;
    const inFull = only && others.length === 0 && options.task ? only : undefined;
    const prepared = inFull && (await solveTask(inFull, { allowAmbiguous: true }));
    const filled = inFull && (await inFull.world.backend?.filled?.(inFull))?.filter(({ drawn }) => !drawn);
    if (options.json) {
      const worlds = [...new Set(chosen.map(({ world }) => world))].map((world) => ({
        name: world.name,
        tables: Object.keys(world.tables),
        tools: toolsOf(world).map((tool) => tool.name),
      }));
      const tasks = chosen.map(({ id, world, tags, user }) => ({
        id,
        world: world.name,
        tags,
        says: user.says,
        filled,
      }));
      io.printJson({ name, worlds, tasks, ungradable });
    } else if (prepared) io.print(renderTask(prepared, io.screen, filled));
    else io.print(renderTasks({ name, tasks: chosen, ungradable }, io.screen));
    return 0;
  });
}
