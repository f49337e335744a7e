// A seed may draw ids as it loads, and only another process loads it again.
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import type { Json } from "../../base/json.ts";
import { cached } from "../../base/maps.ts";
import { scalarsIn } from "../../grade/values.ts";
import { instantOf } from "../../state/instants.ts";
import type { Task } from "../../task/task.ts";
import type { World } from "../../world/world.ts";
import { startingValues } from "./variation.ts";

const PROGRAM = fileURLToPath(new URL("./print-seed.js", import.meta.url));
/** Too short or too regular to have been drawn. */
const PLAIN = /^(.{0,5}|[a-z_ -]*\d{0,5}|[\d.]{0,8})$|[\s@]/i;

const seeds = new WeakMap<World, Promise<readonly string[]>>();

/** A value in `expect` that the world's seed holds now, and does not when the project is loaded again. */
export async function drawnValueIn(expect: Json, task: Task, config: string): Promise<string | undefined> {
  const { world } = task;
  const candidates = scalarsIn(expect).filter((value) => !PLAIN.test(value) && !instantOf(value));
  if (candidates.length === 0) return undefined;
  const seeded = await startingValues({ ...task, given: {} });
  const used = candidates.filter((value) => seeded.has(value));
  if (used.length === 0) return undefined;
  const again = await cached(seeds, world, async () => {
    const { stdout } = await promisify(execFile)(process.execPath, [PROGRAM, config, world.name], {
      maxBuffer: Infinity,
    });
    return JSON.parse(stdout.slice(stdout.lastIndexOf("\n") + 1));
  });
  return used.find((value) => !again.includes(value));
}
