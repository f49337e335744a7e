import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { endstate } from "../support/cli.ts";
import { shopProject } from "../support/project.ts";

test("git ignores the default folder of runs, but not one that the user names or keeps", async () => {
  const cwd = shopProject();
  const run = (...flags) => endstate(["run", ".", "--agent", "scripted:solver", "-k", "1", ...flags], { cwd });
  const ignoreFile = join(cwd, "endstate-runs/.gitignore");

  await Promise.all([run(), run("--out", "out")]);
  expect(readFileSync(ignoreFile, "utf8")).toBe("*\n");
  expect(["out/manifest.json", "out/.gitignore"].map((file) => existsSync(join(cwd, file)))).toEqual([true, false]);

  rmSync(ignoreFile);
  expect([(await run()).code, existsSync(ignoreFile)]).toEqual([0, false]);
});
