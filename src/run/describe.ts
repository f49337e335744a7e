import { cached } from "../base/maps.ts";
import { instructionsFor, offeredTools } from "../episode/briefing.ts";
import type { PreparedTask } from "../episode/prepare.ts";
import { holdsTime, withTimesOf } from "../grade/solution-times.ts";
import { REQUESTS } from "../state/changeset.ts";
import { digest } from "../state/digest.ts";
import type { Task } from "../task/task.ts";
import { shapesOf, toolsOf, type World } from "../world/world.ts";
import type { SuiteRecord, TaskRecord, WorldRecord } from "./format.ts";

export interface DescribedSuite {
  readonly record: SuiteRecord;
  /** Covers all that the tasks and their worlds contribute to a verdict. */
  readonly digest: string;
}

export function describeSuite(prepared: readonly PreparedTask[]): DescribedSuite {
  const firstTasks = new Map<World, Task>();
  for (const { task } of prepared) if (!firstTasks.has(task.world)) firstTasks.set(task.world, task);

  const worlds = [...firstTasks.values()].map(describeWorld);
  const tasks = prepared.map(describeTask);
  const behaviour = [...firstTasks.keys()].map(({ tools, rules, claims }) => [
    Object.values(tools).map(({ run }) => String(run)),
    [...rules, ...claims].map(({ name }) => name),
  ]);
  const solved = prepared.map(({ solved }) => solved?.hash);
  // These follow from the database's schema, which each task's digest covers.
  const declared = worlds.map((world) => {
    // Every world has this table, which the digests of 0.1.0 do not cover.
    const { [REQUESTS]: _requests, ...own } = world.tables;
    const tables = Object.entries(own).map(([name, { comparisons: _, link: __, ...shape }]) => [name, shape]);
    return { ...world, tables: Object.fromEntries(tables) };
  });
  return { record: { worlds, tasks }, digest: digest([declared, behaviour, solved, tasks.map((task) => task.digest)]) };
}

interface SetupDigests {
  readonly rows: string;
  readonly words: string;
}

/** A test runner describes one world again for each test, and a seed may be large. */
const setups = new WeakMap<World, SetupDigests>();

function setupDigests({ name, seed, policy, knowledge, now, discovered }: World): SetupDigests {
  return { rows: digest([name, seed, now, discovered?.fingerprint]), words: digest([policy, knowledge]) };
}

function describeWorld(task: Task): WorldRecord {
  const { world, origin } = task;
  return {
    name: world.name,
    instructions: instructionsFor({ ...task, instructions: undefined }),
    tools: offeredTools(task, toolsOf(world)),
    tables: shapesOf(world),
    ...(origin && { benchmark: origin.name }),
  };
}

function describeTask({ task, expected, solved }: PreparedTask): TaskRecord {
  const { id, world, tags, given, user, instructions, expect, allow, solution, pitfalls, reply, limits, check } = task;
  const setup = cached(setups, world, () => setupDigests(world));
  const start = digest([setup.rows, given]);
  const briefing = digest([setup.words, user, instructions, limits]);
  const checks = [expect, allow, solution, pitfalls, reply, check && String(check)];
  const isDated = solved && world.backend && !world.now && !expect && holdsTime(expected.anyOf.flat(), solved.period);
  return {
    id,
    world: world.name,
    tags,
    digest: digest([id, start, briefing, ...checks]),
    ownDigest: digest([id, start, user, instructions, limits, ...checks]),
    start,
    briefing,
    ...(instructions !== undefined && { instructions }),
    expected,
    ...(isDated && { solved: { period: solved.period, digest: digest([start, solution?.calls, allow]) } }),
    reply,
  };
}

/** A backend's clock cannot be set back, so a solution that is as it was keeps the dates that it gave in the run. */
export function withRecordedTimes(prepared: PreparedTask, record: TaskRecord | undefined): PreparedTask {
  const { expected, solved } = prepared;
  if (!solved || !record?.solved || record.solved.digest !== describeTask(prepared).solved?.digest) return prepared;
  const { period } = record.solved;
  const anyOf = [withTimesOf(record.expected.anyOf.flat(), expected.anyOf.flat(), period)];
  return { ...prepared, expected: { ...expected, anyOf }, solved: { ...solved, period } };
}
