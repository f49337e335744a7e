// What a run tells its workers, and how much of it they believe. Anyone who can write to Redis can pose as a run.
import { z } from "zod";
import { EndstateError } from "../../base/errors.ts";
import { isRecord } from "../../base/json.ts";
import { quotedPath } from "../../base/words.ts";
import { isModelName } from "../../model/connect.ts";
import type { FileDigests } from "../fingerprint.ts";
import type { Manifest } from "../format.ts";
import { type TrialSpec, trialSpec } from "../spec.ts";

/** What only a worker's own command line can say, since it runs code or decides where a key is sent. */
export type OwnOptions = Pick<TrialSpec, "source" | "user" | "judge" | "baseUrl"> & { readonly agent?: string };

const sharedSpec = trialSpec.omit({ source: true, baseUrl: true, queue: true }).partial({ agent: true });

const sharedSetup = z.object({
  spec: sharedSpec,
  sources: z.record(z.string(), z.string()).default({}),
  manifest: z.custom<Manifest>((value) => isRecord(value) && isRecord(value.suite) && isRecord(value.agent)),
});

const runsNoCode = (agent: string) => isModelName(agent) || agent.startsWith("scripted:");

export function shareSetup(spec: TrialSpec, manifest: Manifest, sources: FileDigests): z.infer<typeof sharedSetup> {
  const agent = runsNoCode(spec.agent) ? spec.agent : undefined;
  return { spec: sharedSpec.parse({ ...spec, agent }), manifest, sources };
}

/** What a worker of this run must be told, as words for its command line. */
export function workerArguments({ source, agent, user, judge, baseUrl }: TrialSpec): string {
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

/** The spec that a worker sets up with, and the manifest that the outcome must match. */
export function adoptSetup(
  setup: unknown,
  own: OwnOptions,
): { spec: TrialSpec; manifest: Manifest; sources: FileDigests } {
  const { data } = sharedSetup.safeParse(setup);
  if (!data) throw refusal("The run's settings cannot be read.", "Install the same endstate on both machines.");
  const { spec, manifest, sources } = data;

  const agent = own.agent ?? (spec.agent !== undefined && runsNoCode(spec.agent) ? spec.agent : undefined);
  if (agent === undefined) {
    const message = `The run's agent is ${manifest.agent.name}, which a worker runs only if its own command line names it.`;
    throw refusal(message, "If you trust that agent, give the worker the same --agent as the run.");
  }
  const { source, baseUrl, user = spec.user, judge = spec.judge } = own;
  const served = [agent, user, judge].find((name) => name !== undefined && isModelName(name));
  // Otherwise the run could choose whose key goes to this address.
  if (baseUrl !== undefined && served !== undefined && ![own.agent, own.user, own.judge].includes(served)) {
    throw refusal(`The worker's --base-url was not given for ${served}.`, "Name that model on the worker too.");
  }
  return { spec: { ...spec, source, baseUrl, agent, user, judge }, manifest, sources };
}

function refusal(message: string, hint: string): EndstateError {
  return new EndstateError("conflict", message, { hint });
}
