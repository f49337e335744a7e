import type { ActorInfo } from "../actors/agent.ts";
import { cached } from "../base/maps.ts";
import { plural } from "../base/words.ts";
import { isConfidenceCall } from "../episode/conditions/confidence.ts";
import { BASELINE, PERTURBATIONS } from "../episode/records.ts";
import type { Prices } from "../model/prices.ts";
import type { Manifest } from "../run/format.ts";
import type { Run } from "../run/read.ts";
import { type Agreement, agreementOf } from "./agreement.ts";
import { type Cost, CostCollector } from "./cost.ts";
import { count, percent } from "./display.ts";
import type { CommonFailure, FailureFigures } from "./failures.ts";
import { type FaultCounts, UNDER_FAULTS } from "./faults.ts";
import type { GateCounts } from "./gate.ts";
import type { GateAdvice } from "./gate-advice.ts";
import { gatherVerdicts } from "./gather.ts";
import { type Profile, ProfileCollector } from "./profile.ts";
import type { Restraint } from "./restraint.ts";
import { type Counts, countsOf, type Headline, type Scores, scoresOf } from "./scores.ts";
import type { Signature } from "./signatures.ts";
import { emptyTally, MARKS, type TaskTally } from "./tally.ts";
import type { UncheckedTrials } from "./unchecked.ts";

export interface TaskSummary extends TaskTally {
  readonly digest: string;
  readonly ownDigest: string;
  readonly commonFailure: CommonFailure | null;
  /** In a run that stopped early, each trial in order: P, F, E, or - if it was not run. */
  readonly trials?: string;
}

export type Named<Figures> = { readonly name: string } & Figures;

/** All the figures of a run, as plain JSON. It is what `--json` prints, so its names are a contract. */
export interface Summary extends Scores {
  readonly folder: string;
  readonly suite: string;
  readonly agent: ActorInfo;
  readonly user: ActorInfo;
  readonly judge: ActorInfo | null;
  readonly k: number;
  /** The limits given on the command line. */
  readonly limits: Manifest["limits"];
  /** What else changed how trials went, such as the kinds and rate of faults, or the gate. */
  readonly options: Manifest["options"];
  /** The condition that the headline figures are about. */
  readonly condition: string;
  /** No trial, under any condition, still lacks a pass or a fail. */
  readonly complete: boolean;
  readonly failFast: boolean;
  /** Set if --stop-early left trials out. `margin` is the fall that `no-regression` had to rule out. */
  readonly stoppedEarly: NonNullable<Manifest["stoppedEarly"]> | null;
  /** Some task has rubrics that no judge read. */
  readonly stateOnly: boolean;
  /** Each check that did not run, under any condition, and why. */
  readonly unchecked: readonly Readonly<UncheckedTrials>[];
  /** The checks that the user turned off by name. */
  readonly checksOff: readonly string[];
  /** Attempts that were not scored, because their trial was run again. */
  readonly discardedAttempts: number;
  /** What else a reader must know of the run, in sentences. Every report shows them. */
  readonly notices: readonly string[];
  /** The agent's files that had changed when the run was resumed with --allow-changes. */
  readonly changedFiles: readonly string[];
  /** Trials that the last regrade failed on, whose verdicts come from earlier tasks or an earlier judge. */
  readonly notRegraded: number;
  /** The scores if official failures that differ only in generated ids or order passed. Null when there are none. */
  readonly lenient: (Pick<Scores, Headline | "passedAllK"> & { readonly equivalent: number }) | null;
  readonly failures: FailureFigures;
  /** Trials, passed or failed, in which the agent claimed what the state does not bear out. */
  readonly falseClaims: number;
  readonly signatures: readonly Signature[];
  /** The most frequent first. */
  readonly errorCauses: readonly { readonly cause: string; readonly trials: number }[];
  /** Null unless some trials ran under faults. */
  readonly faults: Readonly<FaultCounts> | null;
  /** Null unless the run was made with `--gate`. */
  readonly gate: Readonly<GateCounts & { advice: readonly GateAdvice[] }> | null;
  readonly restraint: Restraint | null;
  readonly cost: Cost | null;
  readonly profile: Profile | null;
  readonly agreement: Agreement | null;
  readonly byCondition: readonly Named<Counts>[];
  readonly byWorld: readonly Named<Scores>[];
  readonly byTag: readonly Named<Scores>[];
  readonly byTask: readonly TaskSummary[];
}

export type Caveats = Pick<Summary, "unchecked" | "discardedAttempts" | "notices">;

/** The condition that the headline figures are about. */
export function scoredCondition({ conditions }: Manifest): string {
  return conditions.includes(BASELINE) ? BASELINE : (conditions[0] ?? BASELINE);
}

export interface SummaryOptions {
  readonly prices?: Prices;
  /** Checks to turn off, beside those that the run did. */
  readonly checksOff?: readonly string[];
}

/** Reads the run once, and keeps nothing for each trial unless it is a profile. */
export async function summarize(run: Run, options: SummaryOptions = {}): Promise<Summary> {
  const { manifest, suite } = run;
  const checksOff = [...new Set([...(manifest.checksOff ?? []), ...(options.checksOff ?? [])])];
  const scored = scoredCondition(manifest);
  const profiled = scored === BASELINE && PERTURBATIONS.some((name) => manifest.conditions.includes(name));
  const profile = profiled ? new ProfileCollector(manifest.agent) : undefined;
  const costs = new CostCollector();
  const seen = await gatherVerdicts(run, scored, costs, profile);

  const warnings = new Map<string, number>();
  let priceList = options.prices;
  for await (const usage of run.usage()) {
    // The bundled price list is slow to load, and a scripted run never needs it.
    priceList ??= (await import("../model/prices.ts")).loadPrices();
    const dollars = priceList(usage);
    // A resume with a lower k sets the later trials aside.
    const inTrial = usage.trial <= manifest.k && !isConfidenceCall(usage);
    costs.add(usage, dollars, inTrial && usage.condition === scored);
    for (const warning of usage.warnings ?? []) {
      const text = `${usage.model}, as ${usage.role === "user" ? "customer" : usage.role}: ${warning}`;
      warnings.set(text, (warnings.get(text) ?? 0) + 1);
    }
    if (inTrial) profile?.addUsage(usage, dollars);
  }

  const talliesUnder = (condition: string) =>
    suite.tasks.map(({ id, world, tags, digest, ownDigest = digest }) => {
      return { id, world, tags, digest, ownDigest, ...(seen.tallies.get(condition)?.get(id) ?? emptyTally()) };
    });
  const tasks = talliesUnder(scored);
  const scores = scoresOf(tasks, manifest);
  const byCondition = manifest.conditions.map((name) => ({ name, ...countsOf(talliesUnder(name), manifest) }));
  const scoresBy = (namesOf: (task: TaskTally) => readonly string[]) => {
    const groups = new Map<string, TaskTally[]>();
    for (const task of tasks) for (const name of new Set(namesOf(task))) cached(groups, name, () => []).push(task);
    return [...groups].map(([name, group]) => ({ name, ...scoresOf(group, manifest) }));
  };
  const biased = scores.skipped > 0;

  return {
    folder: run.folder,
    suite: manifest.suite.name,
    agent: manifest.agent,
    user: manifest.user,
    judge: manifest.judge,
    k: manifest.k,
    limits: manifest.limits,
    options: manifest.options,
    condition: scored,
    complete: scores.graded > 0 && byCondition.every(({ incompleteTasks }) => incompleteTasks === 0),
    ...scores,
    failFast: manifest.failFast ?? false,
    stoppedEarly: manifest.stoppedEarly ?? null,
    stateOnly: seen.stateOnly,
    unchecked: [...seen.unchecked]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([, counted]) => ({ ...counted, off: checksOff.includes(counted.check) })),
    checksOff,
    discardedAttempts: seen.discardedAttempts,
    notices: [
      ...(manifest.notices ?? []),
      ...mixedAgents(manifest),
      ...(manifest.stoppedEarly ? [savedBy(scores)] : []),
      ...[...warnings].map(([text, calls]) => `In ${plural(calls, "call")} to ${text}`).sort(),
    ],
    changedFiles: manifest.changedFiles ?? [],
    notRegraded: seen.notRegraded,
    lenient: biased ? null : lenientScores(tasks, manifest.k),
    failures: seen.failures.figures(biased),
    falseClaims: seen.falseClaims,
    signatures: seen.signatures.signatures(),
    errorCauses: [...seen.errorCauses]
      .map(([cause, trials]) => ({ cause, trials }))
      .sort((a, b) => b.trials - a.trials || (a.cause < b.cause ? -1 : 1)),
    faults: manifest.conditions.includes(UNDER_FAULTS) ? seen.faults : null,
    gate: manifest.options.gate
      ? { ...seen.gate, advice: await (await import("./gate-advice.ts")).adviseGate(run, scored) }
      : null,
    restraint: biased ? null : seen.restraint,
    cost: costs.cost(scores),
    profile: byCondition.some(({ skipped }) => skipped > 0) ? null : (profile?.profile() ?? null),
    agreement: await agreementOf(run, seen.rulings),
    byCondition,
    byWorld: scoresBy(({ world }) => [world]),
    byTag: scoresBy(({ tags }) => tags),
    byTask: tasks.map((task) => ({
      ...task,
      commonFailure: seen.failures.commonFailure(task.id),
      ...(manifest.stoppedEarly && {
        trials: Array.from(seen.marks.get(task.id) ?? [], (mark) => mark ?? MARKS.none).join(""),
      }),
    })),
  };
}

function savedBy({ graded, planned, skipped }: Counts): string {
  const saved = `after ${count(graded)} of ${plural(planned, "trial")} (${percent(skipped / planned, 0)} saved)`;
  return `Stopped early ${saved}, so scores are withheld. --resume without --stop-early runs the rest.`;
}

function mixedAgents({ changedFiles = [] }: Manifest): string[] {
  const changed = `Resumed with --allow-changes after ${changedFiles.join(", ")} changed`;
  return changedFiles.length > 0 ? [`${changed}, so its trials may be of different agents.`] : [];
}

function lenientScores(tasks: readonly TaskTally[], k: number): Summary["lenient"] {
  const equivalent = tasks.reduce((total, task) => total + task.equivalent, 0);
  if (equivalent === 0) return null;
  const forgiven = tasks.map((task) => ({
    ...task,
    passed: task.passed + task.equivalent,
    failed: task.failed - task.equivalent,
  }));
  const { passAt1, passAtK, passAllK, passedAllK } = scoresOf(forgiven, { k });
  return { equivalent, passAt1, passAtK, passAllK, passedAllK };
}
