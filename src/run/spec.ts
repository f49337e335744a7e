// A run as plain data. `run` makes it from flags, the test-runner API from options, and a worker from the run's offer.
import { z } from "zod";

const text = z.string().optional();
const number = z.number().optional();
const flag = z.boolean().optional();
const names = z.array(z.string()).readonly().optional();

/** All that decides how a trial goes. Each field is the flag of that name. */
export const trialSpec = z.object({
  source: z.string(),
  world: names,
  task: names,
  tag: names,
  /** Whole ids, from --only-failed. */
  ids: names,
  tasks: z.int().min(1).max(100_000).optional(),
  generator: z.int().min(1).optional(),
  harness: text,
  seed: z.int(),

  agent: z.string(),
  user: text,
  judge: text,
  baseUrl: text,
  temperature: number,
  userTemperature: number,
  judgeTemperature: number,
  reasoningEffort: text,
  maxTokens: number,

  maxSteps: number,
  maxTurns: number,
  maxSeconds: number,
  /** The kinds to inject, or true for all. */
  faults: z.union([z.literal(true), names]).optional(),
  faultRate: number,
  profile: flag,
  gate: flag,
  failFast: flag,
  allowUnchecked: names,
  /** The address of a Redis, through which workers take the trials. They call the models, so no key is needed here. */
  queue: text,
});

export type TrialSpec = Readonly<z.infer<typeof trialSpec>>;

/** The trials, and how many of them go where. */
export interface RunSpec extends TrialSpec {
  readonly k?: number;
  readonly out?: string;
  readonly resume?: boolean;
  readonly allowChanges?: boolean;
  readonly concurrency?: number;
  readonly budget?: number;
}

export const DEFAULT_K = 5;
