import { existsSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { EndstateError, systemCode } from "../base/errors.ts";
import { redact } from "../base/secrets.ts";
import { cannotWrite } from "./append-file.ts";
import { FILES } from "./format.ts";
import { differenceBetween, manifestFor, type RunPlan } from "./plan.ts";
import { readManifest } from "./read.ts";

/** Where runs go when no folder is named. */
export const RUNS = "endstate-runs";

/** It holds transcripts, so git is told to ignore it. One that is there already is left as the user keeps it. */
export function makeRunsFolder(): void {
  try {
    if (mkdirSync(RUNS, { recursive: true })) writeFileSync(join(RUNS, ".gitignore"), "*\n");
  } catch (cause) {
    throw cannotWrite(RUNS, cause);
  }
}

/** Makes an empty folder whose name sorts by time. */
export function newFolder(agent: string): string {
  const time = new Date().toISOString().slice(0, 19).replace("T", "-").replaceAll(":", "");
  const words = redact(agent).match(/[A-Za-z0-9]+(\.\d+)*/g) ?? [];
  const name = join(RUNS, `${time}-${words.join("-").slice(0, 40)}`);
  makeRunsFolder();
  for (let copy = 1; ; copy++) {
    const folder = copy === 1 ? name : `${name}-${copy}`;
    try {
      mkdirSync(folder);
      return folder;
    } catch (cause) {
      if (systemCode(cause) !== "EEXIST") throw cannotWrite(folder, cause);
    }
  }
}

/** The latest run in the default place that `plan` could carry on. */
export function latestLike(plan: Omit<RunPlan, "k">): string {
  const wanted = manifestFor({ ...plan, k: 1 });
  const isLike = (folder: string) => {
    try {
      return differenceBetween(readManifest(folder), wanted, { butCode: true }) === undefined;
    } catch {
      return false;
    }
  };
  const folders = existsSync(RUNS) ? readdirSync(RUNS).map((name) => join(RUNS, name)) : [];
  const latest = folders.sort().findLast(isLike);
  if (latest) return latest;
  throw new EndstateError("not_found", `${RUNS} holds no run of these tasks with this agent and these settings.`, {
    hint: "Name the run's folder with --out, or leave out --resume to start a new run.",
  });
}

/** The k of the run in `folder`, if one has been started there. */
export function storedK(folder: string): number | undefined {
  return existsSync(join(folder, FILES.manifest)) ? readManifest(folder).k : undefined;
}
