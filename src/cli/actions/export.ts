import { plural, quotedPath } from "../../base/words.ts";
import { GENERATOR_VERSION, generateBuiltin, requireBuiltin } from "../../suites/builtin/suite.ts";
import { type SuiteRequest, withSuite } from "../../suites/load.ts";
import { taskYaml } from "../../task/write.ts";
import { writeProject } from "../init/index.ts";
import type { Io } from "../io.ts";

/** Writes the chosen built-in tasks as a project of their own, a YAML file for each. */
export async function exportTasks(request: SuiteRequest, folder: string, io: Io): Promise<number> {
  requireBuiltin(request.source, "--export");
  const ids = await withSuite(request, async ({ chosen }) => new Set(chosen.map(({ id }) => id)));
  const tasks = (await generateBuiltin(request)).tasks.filter(({ id }) => ids.has(id));

  const notes = [
    `A synthetic task, drawn with seed ${request.seed} by version ${request.generator ?? GENERATOR_VERSION} of endstate's generator.`,
  ];
  const files = tasks.map((task) => [
    `tasks/${task.world}/${task.id}.yaml`,
    taskYaml(task, { schema: "../task.schema.json", notes }),
  ]);
  const worlds = [...new Set(tasks.map(({ world }) => `await builtinWorld("${world}")`))];
  const config = `import { defineSuite } from "endstate";
import { builtinWorld } from "endstate/generate";

export default defineSuite({
  worlds: [${worlds.join(", ")}],
});
`;
  writeProject(folder, { "endstate.config.mts": config, ...Object.fromEntries(files) }, { ...io, print() {} });
  io.note(`Wrote ${plural(tasks.length, "task")} to ${folder}. To run them:
  npx endstate run ${quotedPath(folder)} --agent scripted:solver`);
  return 0;
}
