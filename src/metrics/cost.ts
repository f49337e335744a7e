import type { TrialId, UsageRecord } from "../episode/records.ts";
import type { Role, Tokens } from "../model/usage.ts";
import { TrialTable } from "../run/trial-table.ts";
import { ratio } from "./arithmetic.ts";
import type { Scores } from "./scores.ts";

export interface Spend {
  readonly calls: number;
  readonly tokens: Tokens;
  /** Null when a model's price is unknown, or the agent left some of its usage unreported. */
  readonly dollars: number | null;
}

/** The roles and the total cover every call, in abandoned attempts and under every condition too. */
export interface Cost extends Readonly<Record<Role | "total", Spend>> {
  /** The models with no known price. */
  readonly unpriced: readonly string[];
  /** The trials that the agent finished without a word of what it used. */
  readonly unreported: number;
  /** These three are the agent's dollars alone: nobody pays for a simulated user or a judge in production. */
  readonly perTrial: number | null;
  readonly perSuccess: number | null;
  /** For each task that passed k of k. */
  readonly perDependableTask: number | null;
}

const NOTHING: Spend = { calls: 0, tokens: { input: 0, cacheRead: 0, cacheWrite: 0, output: 0 }, dollars: 0 };

function withCall({ calls, tokens, dollars }: Spend, used: Tokens, price: number | undefined): Spend {
  return {
    calls: calls + 1,
    tokens: {
      input: tokens.input + used.input,
      cacheRead: tokens.cacheRead + used.cacheRead,
      cacheWrite: tokens.cacheWrite + used.cacheWrite,
      output: tokens.output + used.output,
    },
    dollars: dollars === null || price === undefined ? null : dollars + price,
  };
}

export class CostCollector {
  readonly #spend = { agent: NOTHING, user: NOTHING, judge: NOTHING, total: NOTHING };
  readonly #unpriced = new Set<string>();
  readonly #awaited = new TrialTable();
  #unreported = 0;
  #scoredAgent = NOTHING;

  /** Notes a trial that must have some usage of the agent's, before any call is added. */
  expect(trial: TrialId): void {
    this.#awaited.set(trial, 1);
    this.#unreported++;
  }

  /** `scored` says whether the call was part of a trial that the headline figures are about. */
  add(usage: UsageRecord, dollars: number | undefined, scored: boolean): void {
    if (usage.role === "agent" && this.#awaited.get(usage) === 1) {
      this.#awaited.set(usage, 0);
      this.#unreported--;
    }
    for (const payer of [usage.role, "total"] as const)
      this.#spend[payer] = withCall(this.#spend[payer], usage, dollars);
    if (scored && usage.role === "agent") this.#scoredAgent = withCall(this.#scoredAgent, usage, dollars);
    if (dollars === undefined) this.#unpriced.add(usage.model);
  }

  /** Null when no call is on record. An agent that reports no usage is not a free one. */
  cost({ graded, passed, passedAllK, skipped, incompleteTasks }: Scores): Cost | null {
    if (this.#spend.total.calls === 0) return null;
    const { agent, total } = this.#spend;
    const unreported = this.#unreported;
    const dollars = this.#scoredAgent.calls === 0 || skipped > 0 || unreported > 0 ? null : this.#scoredAgent.dollars;
    return {
      ...this.#spend,
      ...(unreported > 0 && { agent: { ...agent, dollars: null }, total: { ...total, dollars: null } }),
      unpriced: [...this.#unpriced].sort(),
      unreported,
      perTrial: ratio(dollars, graded),
      perSuccess: ratio(dollars, passed),
      perDependableTask: incompleteTasks > 0 ? null : ratio(dollars, passedAllK),
    };
  }
}
