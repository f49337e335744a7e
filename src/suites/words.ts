import { EndstateError } from "../base/errors.ts";
import { isJsonObject, own } from "../base/json.ts";
import { listTools, type ToolListing } from "../world/tool.ts";
import type { World } from "../world/world.ts";

/** A world that offers a checkout's tools, in its words and order. Our own code still runs them. */
export function withToolWords(world: World, theirs: readonly ToolListing[], checkout: string): World {
  const argumentsOf = ({ inputSchema: { properties } }: ToolListing) =>
    Object.keys(isJsonObject(properties) ? properties : {})
      .sort()
      .join(", ");
  const ours = new Map(listTools(world.tools).map((listing) => [listing.name, argumentsOf(listing)]));
  const tools = theirs.map((listing) => {
    const { name, description, inputSchema } = listing;
    const tool = own(world.tools, name);
    if (tool && ours.get(name) === argumentsOf(listing)) return [name, { ...tool, description, inputSchema }];
    const problem = `${checkout} has a tool ${name}(${argumentsOf(listing)}), which endstate's ${world.name} lacks.`;
    throw new EndstateError("bad_world", problem, {
      hint: "Check out the commit that docs/reference/benchmarks.md names.",
    });
  });
  return { ...world, tools: Object.fromEntries(tools) };
}
