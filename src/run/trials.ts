import { setFlagsFromString } from "node:v8";
import type { AgentSource } from "../actors/agent.ts";
import { EndstateError } from "../base/errors.ts";
import { badOption } from "../base/options.ts";
import type { McpHost } from "../episode/converse.ts";
import { requireGateable } from "../episode/gated/host.ts";
import { type PreparedTask, prepareTasks } from "../episode/prepare.ts";
import { attemptTrial, type TrialSetup } from "../episode/trial.ts";
import { UnguardedAgent } from "../episode/unguarded.ts";
import { NEVER_CONNECTED } from "../grade/finding.ts";
import { checksState, type Suite, type Task } from "../task/task.ts";
import { createActors } from "./actors.ts";
import type { Executor } from "./capacity.ts";
import { planConditions } from "./conditions.ts";
import { describeSuite } from "./describe.ts";
import type { RunPlan } from "./plan.ts";
import type { SourcePaths } from "./source-files.ts";
import type { TrialSpec } from "./spec.ts";
import { wordsIn, wordsNotices } from "./words.ts";

type ChosenSuite = Suite & { readonly chosen: readonly Task[] };

/** What trials need that cannot be said in a spec. */
export interface TrialServices {
  /** It is closed with the trials. */
  readonly mcp: { readonly host: McpHost; close(): Promise<void> };
  /** Replaces the one that the spec names. */
  readonly agent?: AgentSource;
}

export interface ReadyTrials {
  readonly paths: SourcePaths;
  readonly plan: Omit<RunPlan, "k" | "failFast">;
  readonly execute: Executor;
  /** Call it after the last trial. It may amend their verdicts. */
  findLateWrites(): Promise<void>;
}

/** Finds every mistake that can be found before a model is called, and then lets `use` run trials. */
export async function withTrials<Result>(
  suite: ChosenSuite,
  spec: TrialSpec,
  { mcp, agent: ownAgent }: TrialServices,
  use: (trials: ReadyTrials) => Promise<Result>,
): Promise<Result> {
  const { conditions, faults } = planConditions(spec);
  const { gate } = spec;
  if (gate) for (const world of new Set(suite.chosen.map((task) => task.world))) requireGateable(world);
  if (gate && spec.agent === "app") {
    throw badOption(
      "--gate cannot hold back what an app writes through its own connection.",
      "Leave out --gate. To test a gate, put it inside the app.",
    );
  }
  const { agent, user, judge } = await createActors(spec, suite, ownAgent);
  try {
    if (!judge) for (const task of suite.chosen) requireCheckWithoutJudge(task);
    await agent.preflight?.(suite.chosen);
    const prepared = await prepareForMany(suite.chosen);
    const byId = new Map(prepared.map((one) => [one.task.id, one]));

    const { source, seed, maxSteps: steps, maxTurns: turns, maxSeconds: seconds } = spec;
    const setup: TrialSetup = {
      agent,
      user,
      judge,
      seed,
      limits: { steps, turns, seconds },
      mcpHost: mcp.host,
      faults,
      gate,
      asksConfidence: spec.profile,
      ...(agent.info.kind === "custom" && {
        unguarded: new UnguardedAgent(!spec.allowUnchecked?.includes(NEVER_CONNECTED.check)),
      }),
    };
    const words = wordsIn(suite, { agent, user, judge });
    const notices = [...ungradableNotices(suite), ...wordsNotices(words)];
    return await use({
      paths: { ...suite.paths, agent: agent.paths },
      plan: {
        source,
        ...((suite.generator || suite.published) && {
          draw: {
            tasks: spec.tasks,
            world: spec.world,
            harness: spec.harness,
            generator: suite.generator,
          },
        }),
        name: suite.name,
        suite: describeSuite(prepared),
        agent: agent.info,
        user: user.info,
        judge: judge?.info ?? null,
        ...(spec.judge === "none" && { checksOff: ["rubrics"] }),
        ...(words && { words }),
        ...(notices.length > 0 && { notices }),
        seed,
        limits: setup.limits,
        options: { ...(faults && { faults }), ...(gate && { gate }) },
        conditions,
      },
      async findLateWrites() {
        for (const backend of new Set(suite.chosen.map(({ world }) => world.backend)))
          await backend?.findLateWrites?.();
      },
      execute(attempt, control) {
        const task = byId.get(attempt.task);
        if (!task) throw new Error(`Task "${attempt.task}" is not one of this run's.`);
        // A task's trials run together, so a worker's best guess is the same task.
        const upcoming = () => (control.upcoming?.() ?? [attempt.task]).flatMap((id) => byId.get(id)?.task ?? []);
        return attemptTrial(task, attempt, setup, control, upcoming);
      },
    });
  } finally {
    await agent.close?.();
    await mcp.close();
  }
}

/**
 * What the solutions do is kept, and V8 would conclude that all that a call makes lives long. It would then hold each
 * trial until a full collection, and a long run would take twice the memory.
 */
function prepareForMany(tasks: readonly Task[]): Promise<PreparedTask[]> {
  // One teaches it nothing, and may be a test's, in a process that is not ours.
  if (tasks.length === 1) return prepareTasks(tasks);
  setFlagsFromString("--no-allocation-site-pretenuring");
  return prepareTasks(tasks).finally(() => setFlagsFromString("--allocation-site-pretenuring"));
}

export function ungradableNotices({ ungradable }: Suite): string[] {
  return ungradable.map(({ id, reason }) => `Left out, as it cannot be graded: ${id}: ${reason}.`);
}

/** With no judge, a task that has only rubrics would pass an agent that does nothing. */
export function requireCheckWithoutJudge(task: Task): void {
  const { id, locate, reply } = task;
  if (checksState(task) || reply.mentions.length + reply.never.length > 0) return;
  throw new EndstateError("bad_task", `${locate(["reply"])}: task "${id}" has only rubrics, and there is no judge.`, {
    hint: "Name a model with --judge, or give the task an `expect`.",
  });
}
