import { readdirSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { EndstateError } from "../../base/errors.ts";
import { readText } from "../../base/files/text.ts";
import { prepareTask } from "../../episode/prepare.ts";
import { printable } from "../../report/text.ts";
import { withSuite } from "../../suites/load.ts";
import { configIn } from "../../suites/project.ts";
import { isDataFile, tasksInDocument } from "../../suites/task-files.ts";
import type { Suite } from "../../task/task.ts";
import { readTask } from "../../task/task-syntax.ts";
import type { Io } from "../io.ts";
import { DRAFTS, requireFree, writeTask } from "./files.ts";
import { UNPROVEN } from "./prove.ts";

export const isDraft = (path: string) =>
  [resolve(path), dirname(resolve(path))].some((folder) => basename(folder) === DRAFTS);

/** Moves drafts into the suite, once all of them are seen to load. */
export function acceptDrafts(paths: readonly string[], source: string | undefined, io: Io): Promise<number> {
  const drafts = paths.flatMap((path) =>
    statSync(path, { throwIfNoEntry: false })?.isDirectory()
      ? readdirSync(path)
          .filter(isDataFile)
          .map((name) => join(path, name))
      : path,
  );
  const move = async (suite: Suite) => {
    const tasks = [...suite.tasks];
    const moves: { draft: string; file: string; text: string }[] = [];
    for (const draft of drafts) {
      const text = readText(draft);
      const file = join(dirname(draft), "..", basename(draft));
      for (const { input, locate } of tasksInDocument(draft, text)) {
        const { task } = await prepareTask(readTask(input, suite.worlds ?? [], locate));
        requireFree({ ...suite, tasks }, task.id, file, `Give ${draft} another id and name, or delete the other task.`);
        tasks.push(task);
      }
      moves.push({ draft, file, text });
    }
    for (const { draft, file, text } of moves) {
      writeTask(file, text);
      rmSync(draft);
      const doubt = text.includes(UNPROVEN)
        ? " It has not been seen to pass: run it, and delete the note at its top."
        : "";
      io.print(`${printable(`Accepted ${file}.${doubt}`)}\n`);
    }
    return 0;
  };
  return withSuite({ source: source ?? projectAbove(resolve(paths[0] ?? ".")), seed: 1 }, move, { mayBeEmpty: true });
}

function projectAbove(path: string): string {
  if (configIn(path)) return path;
  if (dirname(path) !== path) return projectAbove(dirname(path));
  throw new EndstateError("not_found", "No folder above the drafts has an endstate.config file.", {
    hint: "Name the project with --suite.",
  });
}
