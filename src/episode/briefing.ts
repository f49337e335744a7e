import type { Limits, Task } from "../task/task.ts";
import type { ToolListing } from "../world/tool.ts";

export const DEFAULT_LIMITS: Limits = { steps: 200, turns: 20, seconds: 3600 };

export function limitsFor(task: Task, overrides: Partial<Limits> = {}): Limits {
  const limit = (name: keyof Limits) => overrides[name] ?? task.limits[name] ?? DEFAULT_LIMITS[name];
  return { steps: limit("steps"), turns: limit("turns"), seconds: limit("seconds") };
}

/** The system messages, in order. */
export function instructionsFor({ benchmark, world, instructions }: Task): string[] {
  const policy = [world.policy, instructions].filter(Boolean).join("\n");
  return [benchmark?.instructions ?? "", policy].filter(Boolean);
}

const withEndingTools = new WeakMap<readonly ToolListing[], readonly ToolListing[]>();

/** The tools that the agent is offered: a benchmark's own, then the sandbox's. */
export function offeredTools({ benchmark }: Task, tools: readonly ToolListing[]): readonly ToolListing[] {
  if (!benchmark?.endingTools.length) return tools;
  const offered = withEndingTools.get(tools) ?? [...benchmark.endingTools, ...tools];
  withEndingTools.set(tools, offered);
  return offered;
}
