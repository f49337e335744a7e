import { EndstateError } from "../../../base/errors.ts";
import { badOption, checkOptions } from "../../../base/options.ts";
import { seededRandom } from "../../../base/random.ts";
import type { TaskDefinition, TaskInput } from "../../../task/define-task.ts";
import type { Tables } from "../../../world/table.ts";
import type { Tools } from "../../../world/tool.ts";
import type { World } from "../../../world/world.ts";
import { type Draw, drawFrom } from "./draw.ts";

/** Another value would change the tasks of every seed, users' own families included. */
const STREAM = 1;

/** One way through a policy. */
export interface Branch<Of extends Tables = Tables, With extends Tools = Tools> {
  readonly difficulty: "easy" | "medium" | "hard";
  /** The right thing is to say no, or to pass the case on. */
  readonly restraint?: "decline" | "escalate";
  /** Makes this a single task with this id, the same under every seed. */
  readonly id?: string;
  /** Writes a task. All its variety must come from `draw`. */
  task(draw: Draw): Omit<TaskInput<Of, With>, "id">;
}

/** What `defineFamily` returns. */
export interface Family {
  readonly world: string;
  readonly name: string;
  readonly branches: Readonly<Record<string, Branch>>;
}

/**
 * Declares a kind of request and its branches, with rows, effects and calls typed from the world.
 *
 * `Math.random`, the real clock and `toLocaleString` would make tasks differ by machine, so take all variety from
 * `draw`.
 *
 * @example
 * ```ts
 * import type { World } from "endstate";
 * import { defineFamily } from "endstate/generate";
 *
 * declare const shop: World;
 *
 * export const refunds = defineFamily(shop, "refunds", {
 *   small: {
 *     difficulty: "easy",
 *     task(draw) {
 *       const id = draw.id("ORD-", 5);
 *       return {
 *         given: { orders: [{ id, total: draw.near(200, 20), refunded: false }] },
 *         user: { says: draw.words("{I'd like a refund.|Can I get my money back?}"), knows: { "order number": id } },
 *         expect: [{ update: "orders", key: id, with: { refunded: true } }],
 *         solution: [{ tool: "refund", args: { id } }],
 *       };
 *     },
 *   },
 * });
 * ```
 */
export function defineFamily<Of extends Tables, With extends Tools>(
  world: World<Of, With>,
  name: string,
  branches: Readonly<Record<string, Branch<NoInfer<Of>, NoInfer<With>>>>,
): Family {
  for (const [key, branch] of Object.entries(branches)) {
    checkOptions(`Branch "${key}" of family "${name}"`, branch, ["difficulty", "restraint", "id", "task"]);
  }
  // From here on a task is plain data, which is checked when its suite loads.
  return { world: world.name, name, branches: branches as unknown as Family["branches"] };
}

interface Slot {
  readonly world: string;
  readonly family: string;
  readonly name: string;
  readonly branch: Branch;
  /** The branch's place in its family. */
  readonly place: number;
}

/**
 * Draws `count` tasks. Every branch comes up once before any comes up twice, and the families take turns. A task
 * depends on the seed and its own id alone, so a larger count only adds tasks.
 *
 * `--tasks` and `--seed` do not change a suite of your own: its count and seed are these.
 *
 * @example
 * ```ts
 * import { defineSuite, type World } from "endstate";
 * import { type Family, generateTasks } from "endstate/generate";
 *
 * declare const shop: World;
 * declare const refunds: Family;
 *
 * export default defineSuite({ worlds: [shop], tasks: generateTasks([refunds], { count: 40, seed: 1 }) });
 * ```
 */
export function generateTasks(
  families: readonly Family[],
  options: { readonly count: number; readonly seed?: number },
): TaskDefinition[] {
  checkOptions("generateTasks", options, ["count", "seed"]);
  const { count, seed = 1 } = options;
  if (!Number.isInteger(count) || count < 0) {
    throw badOption(`Cannot generate ${count} tasks.`, "Give a whole number.");
  }
  const slots = families
    .flatMap(({ world, name: family, branches }) =>
      Object.entries(branches).map(([name, branch], place) => ({
        world,
        family: `${world}-${family}`,
        name,
        branch,
        place,
      })),
    )
    .sort((a, b) => a.place - b.place);

  const tasks: TaskDefinition[] = [];
  for (let round = 1; tasks.length < count; round++) {
    const due = slots.filter(({ branch }) => round === 1 || branch.id === undefined);
    if (due.length === 0) {
      throw new EndstateError("bad_task", `These families can give only ${tasks.length} of ${count} tasks.`, {
        hint: "Add a branch that has no fixed `id`, or ask for fewer tasks.",
      });
    }
    for (const slot of due.slice(0, count - tasks.length)) tasks.push(drawTask(slot, round, seed));
  }
  return tasks;
}

function drawTask({ world, family, name, branch }: Slot, round: number, seed: number) {
  const id = branch.id ?? `${family}-${name}-${round}`;
  const random = seededRandom("generate", STREAM, branch.id === undefined ? seed : "fixed", id);
  const { tags = [], ...task } = branch.task(drawFrom(random));
  const ours = [`family:${family}`, `branch:${name}`, `difficulty:${branch.difficulty}`, branch.restraint ?? []];
  return { id, world, tags: [...ours.flat(), ...tags], ...task };
}
