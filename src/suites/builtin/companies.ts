import { badOption } from "../../base/options.ts";
import { suggest } from "../../base/words.ts";
import type { World } from "../../world/world.ts";
import type { Family } from "./generate/family.ts";

/** What `<world>/index.ts` exports. */
export interface Company {
  readonly world: World;
  readonly families: readonly Family[];
}

export interface Listing {
  readonly name: string;
  /** How many tasks it has by default: as many as ThinkingBox-Bench has in that world. */
  readonly tasks: number;
  load(): Promise<Company>;
}

export const COMPANIES: readonly Listing[] = [
  { name: "retail", tasks: 98, load: () => import("./retail/index.ts") },
  { name: "travel", tasks: 104, load: () => import("./travel/index.ts") },
  { name: "insurance", tasks: 100, load: () => import("./insurance/index.ts") },
  { name: "neobank", tasks: 104, load: () => import("./neobank/index.ts") },
  { name: "consulting", tasks: 101, load: () => import("./consulting/index.ts") },
];

export function listingOf(name: string): Listing {
  const listing = COMPANIES.find((company) => company.name === name);
  if (listing) return listing;
  const names = COMPANIES.map((company) => company.name);
  throw badOption(`builtin has no world "${name}".`, suggest(name, names));
}

/**
 * A world of the built-in suite, with its company's rows, policy and rules.
 *
 * @example
 * ```ts
 * import { defineSuite } from "endstate";
 * import { builtinWorld } from "endstate/generate";
 *
 * export default defineSuite({ worlds: [await builtinWorld("retail")] });
 * ```
 */
export async function builtinWorld(name: string): Promise<World> {
  return (await listingOf(name).load()).world;
}
