import type { AgentSource } from "../actors/agent.ts";
import { EndstateError } from "../base/errors.ts";
import { requireGateable } from "../episode/gated/host.ts";
import { prepareTasks } from "../episode/prepare.ts";
import { attemptTrial, type TrialSetup } from "../episode/trial.ts";
import type { RunningMcpHost } from "../serve/mcp-host.ts";
import type { OpenSuite, SuiteRequest } from "../suites/load.ts";
import { checksState, type Task } from "../task/task.ts";
import { type ActorOptions, castActors } from "./actors.ts";
import { type ConditionOptions, planConditions } from "./conditions.ts";
import { describeSuite } from "./describe.ts";
import type { Executor } from "./schedule.ts";
import type { RunPlan } from "./write.ts";

/** All that decides how a trial goes. It is plain data with no secret, so another process can set up the same trials. */
export interface TrialOptions extends SuiteRequest, ActorOptions, ConditionOptions {
  readonly seed: number;
  readonly maxSteps?: number;
  readonly maxTurns?: number;
  readonly maxSeconds?: number;
  readonly gate?: boolean;
}

export interface ReadyTrials {
  readonly plan: Omit<RunPlan, "k" | "failFast">;
  readonly execute: Executor;
}

/** Finds every mistake that can be found before a model is called, and then lets `use` run trials. */
export async function withTrials<Result>(
  suite: OpenSuite,
  options: TrialOptions,
  use: (trials: ReadyTrials) => Promise<Result>,
  ownAgent?: AgentSource,
): Promise<Result> {
  const { conditions, faults } = planConditions(options);
  const { gate } = options;
  if (gate) for (const world of new Set(suite.chosen.map((task) => task.world))) requireGateable(world);
  const { agent, user, judge } = await castActors(options, suite.tasks, ownAgent);
  const mcp = mcpHostOnDemand();
  try {
    if (!judge) for (const task of suite.chosen) requireCheckWithoutJudge(task);
    await agent.preflight?.(suite.chosen);
    const prepared = await prepareTasks(suite.chosen);
    const byId = new Map(prepared.map((one) => [one.task.id, one]));

    const { source, seed, maxSteps: steps, maxTurns: turns, maxSeconds: seconds } = options;
    const setup: TrialSetup = {
      agent,
      user,
      judge,
      seed,
      limits: { steps, turns, seconds },
      mcpHost: mcp.host,
      faults,
      gate,
      asksConfidence: options.profile,
    };
    return await use({
      plan: {
        source,
        ...(options.tasks !== undefined && { draw: { tasks: options.tasks, world: options.world } }),
        name: suite.name,
        suite: describeSuite(prepared),
        agent: agent.info,
        user: user.info,
        judge: judge?.info ?? null,
        ...(options.judge === "none" && { checksOff: ["rubrics"] }),
        seed,
        limits: setup.limits,
        options: { ...(faults && { faults }), ...(gate && { gate }) },
        conditions,
      },
      execute(attempt, control) {
        const task = byId.get(attempt.task);
        if (!task) throw new Error(`Task "${attempt.task}" is not one of this run's.`);
        return attemptTrial(task, attempt, setup, control);
      },
    });
  } finally {
    await agent.close?.();
    await mcp.close();
  }
}

/** Most agents never ask for an MCP URL, and the SDK is slow to load. */
function mcpHostOnDemand(): RunningMcpHost {
  let started: Promise<RunningMcpHost> | undefined;
  return {
    async host(conversation) {
      started ??= import("../serve/mcp-host.ts").then(({ startMcpHost }) => startMcpHost());
      return (await started).host(conversation);
    },
    async close() {
      await (await started?.catch(() => undefined))?.close();
    },
  };
}

/** With no judge, a task that has only rubrics would pass an agent that does nothing. */
export function requireCheckWithoutJudge(task: Task): void {
  const { id, locate, reply } = task;
  if (checksState(task) || reply.mentions.length + reply.never.length > 0) return;
  throw new EndstateError("bad_task", `${locate(["reply"])}: task "${id}" has only rubrics, and there is no judge.`, {
    hint: "Name a model with --judge, or give the task an `expect`.",
  });
}
