import { join } from "node:path";
import { digest } from "../state/digest.ts";
import type { DescribedSuite } from "./describe.ts";
import { FILES, type Manifest, type WorldRecord } from "./format.ts";
import type { Run } from "./read.ts";
import { writeJson } from "./write.ts";

export interface Regrade extends Pick<Manifest, "judge" | "checksOff"> {
  readonly source: string;
  readonly suite: DescribedSuite;
  /** The tasks that could not be regraded. */
  readonly left: readonly string[];
  /** Every trial of the other tasks was. */
  readonly whole: boolean;
}

/** Makes the folder describe the tasks and judge that its verdicts now come from, and keeps the earlier description. */
export function recordRegrade({ folder, manifest, suite }: Run, regrade: Regrade): void {
  const regrades = (manifest.regrades ?? 0) + 1;
  writeJson(join(folder, `before-regrade-${regrades}.json`), { manifest, suite }, 0);

  const { tasks, worlds } = regrade.suite.record;
  const newTasks = new Map(tasks.flatMap((task) => (regrade.left.includes(task.id) ? [] : [[task.id, task]])));
  const newShapes = new Map(worlds.map(({ name, tables }) => [name, tables]));
  // Prompts and tool lists stay those that the agent was given.
  const record = {
    worlds: suite.worlds.map((world) => ({ ...world, tables: newShapes.get(world.name) ?? world.tables })),
    tasks: suite.tasks.map((task) => {
      const { instructions, briefing } = task;
      return { ...task, ...newTasks.get(task.id), instructions, briefing };
    }),
  };
  writeJson(join(folder, FILES.suite), record, 0);

  // New trials may be added only if all the stored ones could have come from today's suite.
  const wordsOf = (world?: WorldRecord) => digest([world?.instructions, world?.tools]);
  const sameWords = suite.worlds.every(
    (world) => wordsOf(world) === wordsOf(worlds.find(({ name }) => name === world.name)),
  );
  const asToday =
    regrade.whole && sameWords && suite.tasks.every(({ id, briefing }) => newTasks.get(id)?.briefing === briefing);
  const suiteDigest = asToday ? regrade.suite.digest : digest([manifest.suite.digest, regrade.suite.digest]);
  const regraded: Manifest = {
    ...manifest,
    suite: { ...manifest.suite, source: regrade.source, digest: suiteDigest },
    judge: regrade.judge,
    checksOff: regrade.checksOff,
    regrades,
  };
  writeJson(join(folder, FILES.manifest), regraded);
}
