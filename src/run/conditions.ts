import { EndstateError } from "../base/errors.ts";
import { plural, suggest } from "../base/words.ts";
import { DEFAULT_FAULT_RATE, FAULT_KINDS, type FaultPlan } from "../episode/conditions/faults.ts";
import { BASELINE, PERTURBATIONS } from "../episode/records.ts";
import { loadPrices, type Prices } from "../model/prices.ts";
import { roughDollars } from "./first-trials.ts";
import type { TrialSpec } from "./spec.ts";
import type { RunPlan } from "./start.ts";

/** The conditions that every task is tried under, and the faults of the one that has any. */
export function planConditions(spec: TrialSpec): { conditions: string[]; faults?: FaultPlan } {
  const { profile, faults, faultRate: rate = DEFAULT_FAULT_RATE } = spec;
  const refuse = (message: string, hint: string) => {
    throw new EndstateError("bad_option", message, { hint });
  };
  if (profile && spec.failFast) refuse("--profile needs the trials that --fail-fast skips.", "Leave one of them out.");
  if (!profile && !faults) {
    if (spec.faultRate !== undefined) refuse("--fault-rate has no faults to apply to.", "Add --faults.");
    return { conditions: [BASELINE] };
  }
  if (rate > 1) refuse(`--fault-rate ${rate} is more than 1.`, "Give a share of the calls from 0 to 1, such as 0.2.");
  const named: readonly string[] = Array.isArray(faults) ? faults : FAULT_KINDS;
  const unknown = named.find((name) => !FAULT_KINDS.some((kind) => kind === name));
  if (unknown !== undefined) refuse(`--faults ${unknown}: there is no such fault.`, suggest(unknown, FAULT_KINDS));
  return {
    conditions: profile ? [BASELINE, ...PERTURBATIONS] : ["faults"],
    faults: { kinds: FAULT_KINDS.filter((kind) => named.includes(kind)), rate },
  };
}

// What a trial of a customer-service task typically takes.
const TYPICAL = { steps: 10, charactersPerToken: 4, tokensAddedPerStep: 400, outputPerStep: 200 };

/** What a profile will take, said before it starts. */
export async function describeProfileCost({ suite, agent, conditions, k }: RunPlan, given?: Prices): Promise<string> {
  const { tasks, worlds } = suite.record;
  const trials = tasks.length * k * conditions.length;
  const size = `The profile takes ${plural(trials, "trial")}, ${conditions.length} times a plain run`;
  if (agent.kind !== "model")
    return `${size}. Only a model can be asked for its confidence, so predictability is left out.`;

  const prices = given ?? (await loadPrices());
  let dollars: number | undefined = 0;
  for (const { name, instructions, tools } of worlds) {
    const prompt = JSON.stringify([instructions, tools]).length / TYPICAL.charactersPerToken;
    const input = Math.round(prompt + (TYPICAL.steps * TYPICAL.tokensAddedPerStep) / 2);
    const call = prices({ model: agent.name, input, cacheRead: 0, cacheWrite: 0, output: TYPICAL.outputPerStep });
    const calls = tasks.filter(({ world }) => world === name).length * k * (conditions.length * TYPICAL.steps + 1);
    dollars = call === undefined || dollars === undefined ? undefined : dollars + call * calls;
  }
  const questions = `${size}, and ${plural(tasks.length * k, "question")} about the agent's confidence.`;
  if (dollars === undefined) return `${questions} The price of ${agent.name} is unknown: give it with --prices.`;
  return `${questions} At ${TYPICAL.steps} calls a trial and with no cache, the agent would cost about ${roughDollars(dollars)}. --budget sets a ceiling.`;
}
