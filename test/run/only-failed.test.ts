import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { endstate, scratch } from "../support/cli.ts";
import { jsonLines } from "../support/project.ts";

test("--only-failed runs the tasks that an unfinished run did not reach or finish", async () => {
  const cwd = scratch();
  const run = ["run", "builtin", "--world", "retail", "--tasks", "3", "--agent", "scripted:solver", "-k", "2"];
  await endstate([...run, "--out", "cut"], { cwd });
  const verdicts = jsonLines(cwd, "cut/verdicts.jsonl");
  const [whole, begun, unreached] = new Set(verdicts.map(({ task }) => task));
  const kept = verdicts.filter(({ task, trial }) => task === whole || (task === begun && trial === 1));
  writeFileSync(join(cwd, "cut/verdicts.jsonl"), kept.map((line) => `${JSON.stringify(line)}\n`).join(""));

  const { stdout } = await endstate([...run, "--only-failed", "cut", "--json"], { cwd });
  expect(new Set(JSON.parse(stdout).byTask.map(({ id }) => id))).toEqual(new Set([begun, unreached]));
});
