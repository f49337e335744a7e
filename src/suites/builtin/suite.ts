import type { TaskDefinition } from "../../task/task-syntax.ts";
import type { World } from "../../world/world.ts";
import { COMPANIES, type Listing, listingOf } from "./companies.ts";
import { generateTasks } from "./generate/family.ts";

export interface BuiltinRequest {
  readonly world?: readonly string[];
  readonly seed?: number;
  /** How many tasks in all, over the worlds that are asked for. */
  readonly tasks?: number;
}

/** The built-in suite as it is written. Only the worlds that are asked for are loaded. */
export async function generateBuiltin({ world = [], seed, tasks }: BuiltinRequest): Promise<{
  worlds: World[];
  tasks: TaskDefinition[];
}> {
  const asked = world.map(listingOf);
  const listings = COMPANIES.filter((listing) => asked.length === 0 || asked.includes(listing));
  const counts = sharesOf(tasks ?? sizeOf(listings), listings);
  const companies = await Promise.all(listings.map((listing) => listing.load()));
  return {
    worlds: companies.map((company) => company.world),
    tasks: companies.flatMap(({ families }, at) => generateTasks(families, { seed, count: counts[at] ?? 0 })),
  };
}

const sizeOf = (listings: readonly Listing[]) => listings.reduce((sum, { tasks }) => sum + tasks, 0);

/** Splits a number in proportion to the default sizes. Rounding the running total makes the shares add up. */
function sharesOf(total: number, listings: readonly Listing[]): number[] {
  const upTo = (end: number) => Math.round((total * sizeOf(listings.slice(0, end))) / sizeOf(listings));
  return listings.map((_, at) => upTo(at + 1) - upTo(at));
}
