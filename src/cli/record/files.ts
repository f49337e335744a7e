import { existsSync } from "node:fs";
import { basename, dirname, extname, join, relative } from "node:path";
import { EndstateError } from "../../base/errors.ts";
import { saveFile } from "../../base/files/write.ts";
import { isCodeFile, isDataFile } from "../../suites/task-files.ts";
import type { Suite, Task } from "../../task/task.ts";

/** A suite skips names that start with `_`, so a draft counts for nothing until it is moved up. */
export const DRAFTS = "_drafts";

export const idOf = (file: string) => basename(file, extname(file));
export const draftOf = (file: string) => join(dirname(file), DRAFTS, basename(file));
export const fileOf = (task: Task) => task.locate([]).replace(/:\d+$/, "");

/** The first folder that the suite reads tasks from. */
export function taskFolder({ name, paths }: Suite): string {
  if (!paths) {
    throw new EndstateError("bad_option", `${name} is not a project of your own, so no task can be added to it.`, {
      hint: "Name a folder with an endstate.config file. `endstate init` makes one.",
    });
  }
  const folder = paths.tasks.find((path) => !isDataFile(path) && !isCodeFile(path));
  if (folder !== undefined) return relative(".", folder) || ".";
  throw new EndstateError("bad_option", `${paths.config} names no folder of tasks to write to.`, {
    hint: 'Add "tasks" to the `tasks` of defineSuite, and make that folder.',
  });
}

/** Refuses an id that the suite has, or a file that is there, unless that very file is to be written over. */
export function requireFree(suite: Suite, id: string, file: string, hint: string, force = false): void {
  const holder = suite.tasks.find((task) => task.id === id);
  const inFile = suite.tasks.filter((task) => relative(fileOf(task), file) === "");
  if (force && inFile.every((task) => task === holder) && (!holder || inFile.includes(holder))) return;
  if (!holder && !existsSync(file)) return;
  const problem = holder
    ? `The suite already has a task "${id}", at ${holder.locate(["id"])}.`
    : `${file} already exists.`;
  throw new EndstateError("conflict", problem, {
    hint: force ? `--force writes only over ${file}, and only if it holds no other task. Give another --id.` : hint,
  });
}

export function writeTask(file: string, text: string, force = false): void {
  saveFile(file, text, "Save it under another name.", { flag: force ? "w" : "wx" });
}

/** Unless forced, writes a draft beside any earlier one of that name, which may have been edited. Returns its path. */
export function writeDraft(file: string, text: string, force = false): string {
  let path = draftOf(file);
  for (let n = 2; !force && existsSync(path); n++) path = draftOf(file).replace(/(\.\w+)$/, `.${n}$1`);
  writeTask(path, text, force);
  return path;
}
