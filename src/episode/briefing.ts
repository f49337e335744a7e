import { cached } from "../base/maps.ts";
import type { Limits, Task } from "../task/task.ts";
import type { ToolListing } from "../world/tool.ts";

export const DEFAULT_LIMITS: Limits = { steps: 200, turns: 20, seconds: 3600 };

export function limitsFor(task: Task, overrides: Partial<Limits> = {}): Limits {
  const limit = (name: keyof Limits) => overrides[name] ?? task.limits[name] ?? DEFAULT_LIMITS[name];
  return { steps: limit("steps"), turns: limit("turns"), seconds: limit("seconds") };
}

export function policyFor({ world, instructions }: Task): string {
  return [world.policy, instructions].filter(Boolean).join("\n");
}

/** The system messages, in order. */
export function instructionsFor(task: Task): string[] {
  return [task.protocol.instructions ?? "", policyFor(task)].filter(Boolean);
}

type Listing = readonly ToolListing[];

/** By the ending tools too: a served world has the benchmark's own, and ours in the proxy's sessions. */
const listings = new WeakMap<Listing, WeakMap<Listing, Listing>>();

/** The tools that the agent is offered: its protocol's own, then the sandbox's. */
export function offeredTools({ protocol }: Task, tools: readonly ToolListing[]): readonly ToolListing[] {
  if (protocol.endingTools.length === 0) return tools;
  const byTools = cached(listings, protocol.endingTools, () => new WeakMap());
  return cached(byTools, tools, () => [...protocol.endingTools, ...tools]);
}

export function isEndingTool({ protocol }: Task, tool: string): boolean {
  return protocol.endingTools.some(({ name }) => name === tool);
}
