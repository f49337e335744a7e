// Tasks change upstream, so a result file that holds its tasks is graded against those.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { EndstateError } from "../../base/errors.ts";
import { readJson } from "../../base/files/json.ts";
import { saveFile } from "../../base/files/write.ts";
import { type Json, sameJson } from "../../base/json.ts";
import { readAs } from "../../world/issues.ts";
import type { EmbeddedTasks } from "../kind.ts";
import type { TrialHeading } from "./recorded.ts";

const APART = "Import each run's file by itself.";

/** The domain and the tasks of a file's trials, if it names a domain. A file that mixes two of either is refused. */
export function embeddedIn(found: readonly TrialHeading[]): EmbeddedTasks | undefined {
  const first = found.find(({ embedded }) => embedded?.world)?.embedded;
  if (!first?.world) return undefined;
  const tasks = new Map<string, { task: Json; checks?: Json }>();
  for (const { locate, ...trial } of found) {
    const { world, task, checks } = trial.embedded ?? {};
    if (world && world !== first.world) {
      throw new EndstateError(
        "bad_file",
        `${locate([])}: this trial is of ${world}, and an earlier one of ${first.world}.`,
        { hint: APART },
      );
    }
    const earlier = tasks.get(trial.task);
    if (earlier?.task && task && !sameJson(earlier.checks, checks)) {
      throw new EndstateError(
        "bad_file",
        `${locate([])}: an earlier trial of task ${trial.task} expects another outcome.`,
        { hint: APART },
      );
    }
    if (task !== undefined && !earlier?.task) tasks.set(trial.task, { task, checks });
  }
  return {
    format: first.format,
    world: first.world,
    tasks: Object.fromEntries([...tasks].map(([id, { task }]) => [id, task])),
  };
}

const FILE = "imported-tasks.json";
const saved = z.object({ format: z.string(), world: z.string(), tasks: z.record(z.string(), z.json()) });

/** Keeps them in the run's folder, for a regrade. */
export function saveEmbedded(folder: string, embedded: EmbeddedTasks): void {
  saveFile(join(folder, FILE), JSON.stringify(embedded), "Choose another folder with --out.");
}

export function savedEmbedded(folder: string): EmbeddedTasks | undefined {
  if (!existsSync(join(folder, FILE))) return undefined;
  const { value, locate } = readJson(join(folder, FILE));
  return readAs(saved, value, { locate, what: "a run's imported tasks", hint: "Import the results again." });
}
