import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readTaskFiles } from "../../src/suites/task-files.ts";
import { shopProject } from "../support/project.ts";

test("a broken link among tasks is an error only if it names a task", async () => {
  const tasks = join(shopProject(), "tasks");
  const { length } = await readTaskFiles(tasks);
  symlinkSync("gone", join(tasks, "notes.txt"));
  expect(await readTaskFiles(tasks)).toHaveLength(length);
  symlinkSync("gone", join(tasks, "moved.yaml"));
  await expect(readTaskFiles(tasks)).rejects.toThrow("moved.yaml does not exist");
});
