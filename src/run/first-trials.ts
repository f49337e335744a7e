import { plural } from "../base/words.ts";
import type { UsageRecord } from "../episode/records.ts";
import { loadPrices, type Prices } from "../model/prices.ts";
import type { Executor } from "./capacity.ts";

const SAMPLE = 4;
const MOST_WARNINGS = 10;

/** Says early what a user may want to stop a run for: each warning as it first comes, and the likely cost. */
export function reportingEarly(
  execute: Executor,
  { trials, prices, note }: { trials: number; prices: Prices | undefined; note(line: string): void },
): Executor {
  const warned = new Set<string>();
  const used: UsageRecord[] = [];
  let [started, finished] = [0, 0];
  return async (attempt, control) => {
    // The first to start, since the first to finish are the cheapest.
    const isSampled = trials > SAMPLE && started++ < SAMPLE;
    const result = await execute(attempt, {
      ...control,
      recordUsage(usage) {
        control.recordUsage(usage);
        if (isSampled) used.push(usage);
        for (const warning of usage.warnings ?? []) {
          if (warned.size < MOST_WARNINGS && !warned.has(warning)) note(`Warning from ${usage.model}: ${warning}`);
          warned.add(warning);
        }
      },
    });
    if (isSampled && ++finished === SAMPLE && used.length > 0) {
      note(estimate(used, trials, prices ?? loadPrices()));
    }
    return result;
  };
}

function estimate(used: readonly UsageRecord[], trials: number, prices: Prices): string {
  const scaled = (amount: (usage: UsageRecord) => number) =>
    (used.reduce((sum, usage) => sum + amount(usage), 0) * trials) / SAMPLE;
  const start = `Going by the first ${SAMPLE}, these ${plural(trials, "trial")} will`;
  const unpriced = used.find((usage) => prices(usage) === undefined);
  if (!unpriced) return `${start} cost about ${roughDollars(scaled((usage) => prices(usage) ?? 0))}.`;
  const tokens = scaled(({ input, cacheRead, cacheWrite, output }) => input + cacheRead + cacheWrite + output);
  return `${start} use about ${plural(Number(tokens.toPrecision(2)), "token")}. The price of ${unpriced.model} is unknown.`;
}

export function roughDollars(dollars: number): string {
  return Number(dollars.toPrecision(2)).toLocaleString("en-US", { style: "currency", currency: "USD" });
}
