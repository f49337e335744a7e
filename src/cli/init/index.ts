import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { EndstateError, isDiskFull, messageOf, systemCode } from "../../base/errors.ts";
import { quotedPath } from "../../base/words.ts";
import { configIn } from "../../suites/project.ts";
import type { Io } from "../io.ts";
import { findApp, findSchema } from "./find-app.ts";

const TEMPLATE = fileURLToPath(new URL("../../../templates/shop", import.meta.url));
const TASK_SCHEMA = new URL("../../../dist/task.schema.json", import.meta.url);

export async function init(folder: string, io: Io): Promise<number> {
  const names = readdirSync(TEMPLATE, { recursive: true, encoding: "utf8" }).sort();
  const files = names
    .filter((name) => statSync(join(TEMPLATE, name)).isFile())
    .map((name) => [name, readFileSync(join(TEMPLATE, name), "utf8")]);
  writeProject(folder, Object.fromEntries(files), io);
  const suite = quotedPath(folder);
  io.print(`
Try it with a script that makes mistakes, which needs no key:
  npx endstate run ${suite} --agent scripted:sloppy -k 20

Then with a model:
  npx endstate run ${suite} --agent openai:gpt-5
`);
  if (findApp(".")) {
    io.print(`
This folder holds a web service. To test that, on your own schema:
  npx endstate init ${suite === "evals" ? "app-evals" : "evals"} --from ${findSchema(".") ?? "<migrations or URL>"}
`);
  }
  return 0;
}

/** Writes all the files, and the task schema for editors. It never replaces one: then it writes none. */
export function writeProject(folder: string, files: Readonly<Record<string, string>>, io: Io): void {
  const all = Object.entries({ ...files, "tasks/task.schema.json": readFileSync(TASK_SCHEMA, "utf8") });
  const taken = configIn(folder) ?? all.map(([name]) => join(folder, name)).find(existsSync);
  if (taken) {
    throw new EndstateError("conflict", `${taken} already exists, so nothing was written.`, {
      hint: "Name another folder, as in `endstate init evals`.",
    });
  }
  const started: string[] = [];
  for (const [name, text] of all) {
    const file = join(folder, name);
    started.push(file);
    try {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, text, { flag: "wx" });
    } catch (cause) {
      // Half a project would not run, and would stop the next try.
      if (systemCode(cause) === "EEXIST") started.pop();
      for (const ours of started.filter(existsSync)) rmSync(ours);
      const hint = isDiskFull(cause) ? "Free some space, and try again." : "Name a folder that you can write to.";
      throw new EndstateError("cannot_write", `Cannot write ${file}: ${messageOf(cause)}.`, { hint, cause });
    }
  }
  for (const file of started) io.print(`Wrote ${file}\n`);
}
