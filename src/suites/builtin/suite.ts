import { badOption } from "../../base/options.ts";
import type { TaskDefinition } from "../../task/define-task.ts";
import type { Suite } from "../../task/task.ts";
import type { World } from "../../world/world.ts";
import type { SuiteRequest } from "../kind.ts";
import { assembleSuite } from "../project.ts";
import { COMPANIES, type Listing, listingOf } from "./companies.ts";
import { withNewRowsPinned, withOptionalFieldsIgnored } from "./new-rows.ts";

const BUILTIN = "builtin";
/** Raise this in any release that gives other tasks for the same seed, and keep each older version. */
export const GENERATOR_VERSION = 2;

export async function readSuite(request: SuiteRequest): Promise<Suite | undefined> {
  if (request.source !== BUILTIN) return undefined;
  const { worlds, tasks } = await generateBuiltin(request);
  const written = tasks.map((input) => ({ input, locate: () => `${BUILTIN}:${input.id}` }));
  return { ...(await assembleSuite(BUILTIN, worlds, written)), generator: request.generator ?? GENERATOR_VERSION };
}

export function requireBuiltin(source: string, flag: string): void {
  if (source === BUILTIN) return;
  throw badOption(
    `${flag} is for the generated suite, and ${source} is not generated.`,
    `Name \`${BUILTIN}\` as the suite, or leave out ${flag}. To choose among tasks, use --task.`,
  );
}

/** The built-in suite as it is written. Only the worlds that are asked for are loaded. */
export async function generateBuiltin(request: Omit<SuiteRequest, "source">): Promise<{
  worlds: World[];
  tasks: TaskDefinition[];
}> {
  const { world = [], seed, tasks, generator = GENERATOR_VERSION } = request;
  if (generator > GENERATOR_VERSION) {
    throw badOption(
      `This release has no version ${generator} of the generator.`,
      `Its latest is ${GENERATOR_VERSION}. Upgrade endstate.`,
    );
  }
  const asked = world.length > 0 ? world.map(listingOf) : worldsOfTasks(request);
  const listings = COMPANIES.filter((listing) => asked.length === 0 || asked.includes(listing));
  const counts = sharesOf(tasks ?? sizeOf(listings), listings);
  const { generateTasks } = await import("./generate/family.ts");
  const companies = await Promise.all(listings.map((listing) => listing.load()));
  return {
    worlds: companies.map(({ world }) => (generator > 1 ? withOptionalFieldsIgnored(world) : world)),
    tasks: companies.flatMap(({ world, families }, at) => {
      const drawn = generateTasks(families, { seed, count: counts[at] ?? 0 });
      return generator > 1 ? drawn.map((task) => withNewRowsPinned(task, world)) : drawn;
    }),
  };
}

/** Each id starts with its world's name. A number of tasks is shared among all the worlds, and any may have a tag. */
function worldsOfTasks({ task = [], tag = [], tasks }: Omit<SuiteRequest, "source">): Listing[] {
  const named = task.map((glob) => COMPANIES.find(({ name }) => glob.startsWith(`${name}-`)));
  return tasks === undefined && tag.length === 0 && named.every((listing) => listing !== undefined) ? named : [];
}

const sizeOf = (listings: readonly Listing[]) => listings.reduce((sum, { tasks }) => sum + tasks, 0);

/** Splits a number in proportion to the default sizes. Rounding the running total makes the shares add up. */
function sharesOf(total: number, listings: readonly Listing[]): number[] {
  const upTo = (end: number) => Math.round((total * sizeOf(listings.slice(0, end))) / sizeOf(listings));
  return listings.map((_, at) => upTo(at + 1) - upTo(at));
}
