// What a run tells its workers, and how much of it they believe. Anyone who can write to Redis can pose as a run.
import { z } from "zod";
import { EndstateError } from "../../base/errors.ts";
import { isRecord } from "../../base/json.ts";
import { quotedPath } from "../../base/words.ts";
import { isModelName } from "../../model/connect.ts";
import type { Manifest } from "../format.ts";
import type { TrialOptions } from "../trials.ts";

/** What only a worker's own command line can say, since it runs code or decides where a key is sent. */
export type OwnOptions = Pick<TrialOptions, "source" | "user" | "judge" | "baseUrl"> & { readonly agent?: string };

type SharedName = Exclude<keyof TrialOptions, "source" | "baseUrl" | "queue">;

const names = z.array(z.string()).optional();
const number = z.number().optional();
const sharedOptions = z.object({
  agent: z.string().optional(),
  user: z.string().optional(),
  judge: z.string().optional(),
  world: names,
  task: names,
  tag: names,
  tasks: z.int().min(1).max(100_000).optional(),
  seed: z.int(),
  temperature: number,
  reasoningEffort: z.string().optional(),
  maxTokens: number,
  maxSteps: number,
  maxTurns: number,
  maxSeconds: number,
  faults: z.union([z.literal(true), names]).optional(),
  faultRate: number,
  profile: z.boolean().optional(),
  gate: z.boolean().optional(),
  failFast: z.boolean().optional(),
} satisfies Record<SharedName, z.ZodType>);

const sharedSetup = z.object({
  options: sharedOptions,
  manifest: z.custom<Manifest>((value) => isRecord(value) && isRecord(value.suite) && isRecord(value.agent)),
});

const runsNoCode = (agent: string) => isModelName(agent) || agent.startsWith("scripted:");

export function shareSetup(options: TrialOptions, manifest: Manifest): z.infer<typeof sharedSetup> {
  const agent = runsNoCode(options.agent) ? options.agent : undefined;
  return { options: sharedOptions.parse({ ...options, agent }), manifest };
}

/** What a worker of this run must be told, as words for its command line. */
export function workerArguments({ source, agent, user, judge, baseUrl }: TrialOptions): string {
  const words = [source];
  const isServed = baseUrl !== undefined && [agent, user, judge].some((name) => name && isModelName(name));
  if (isServed || !runsNoCode(agent)) words.push("--agent", agent);
  if (isServed) {
    if (user !== undefined && isModelName(user)) words.push("--user", user);
    if (judge !== undefined && isModelName(judge)) words.push("--judge", judge);
    words.push("--base-url", baseUrl);
  }
  return words.map(quotedPath).join(" ");
}

/** The options that a worker sets up with, and the manifest that the outcome must match. */
export function adoptSetup(setup: unknown, own: OwnOptions): { options: TrialOptions; manifest: Manifest } {
  const { data } = sharedSetup.safeParse(setup);
  if (!data) throw refusal("The run's settings cannot be read.", "Install the same endstate on both machines.");
  const { options, manifest } = data;

  const agent = own.agent ?? (options.agent !== undefined && runsNoCode(options.agent) ? options.agent : undefined);
  if (agent === undefined) {
    const message = `The run's agent is ${manifest.agent.name}, which a worker runs only if its own command line names it.`;
    throw refusal(message, "If you trust that agent, give the worker the same --agent as the run.");
  }
  const { source, baseUrl, user = options.user, judge = options.judge } = own;
  const served = [agent, user, judge].find((name) => name !== undefined && isModelName(name));
  // Otherwise the run could choose whose key goes to this address.
  if (baseUrl !== undefined && served !== undefined && ![own.agent, own.user, own.judge].includes(served)) {
    throw refusal(`The worker's --base-url was not given for ${served}.`, "Name that model on the worker too.");
  }
  return { options: { ...options, source, baseUrl, agent, user, judge }, manifest };
}

function refusal(message: string, hint: string): EndstateError {
  return new EndstateError("conflict", message, { hint });
}
