import { plural } from "../base/words.ts";
import { loadPrices, type Prices } from "../model/prices.ts";
import { roughDollars } from "./first-trials.ts";
import type { RunPlan } from "./plan.ts";

// What a trial of a customer-service task typically takes.
const TYPICAL = { steps: 10, charactersPerToken: 4, tokensAddedPerStep: 400, outputPerStep: 200 };

/** What a profile will take, said before it starts. */
export function describeProfileCost({ suite, agent, conditions, k }: RunPlan, given?: Prices): string {
  const { tasks, worlds } = suite.record;
  const trials = tasks.length * k * conditions.length;
  const size = `The profile takes ${plural(trials, "trial")}, ${conditions.length} times a plain run`;
  if (agent.kind !== "model")
    return `${size}. Only a model can be asked for its confidence, so predictability is left out.`;

  const prices = given ?? loadPrices();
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
