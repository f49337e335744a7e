import { plural, shorten } from "../base/words.ts";
import { NEVER_CONNECTED } from "../grade/finding.ts";
import type { Comparison, Pairing } from "./compare.ts";
import { count, dollars, percent } from "./display.ts";
import { faultsOf, UNDER_FAULTS } from "./faults.ts";
import { FIGURES, type Figure, type Requirement } from "./require.ts";
import type { Summary } from "./summary.ts";
import { bearsOnPasses, uncheckedText } from "./unchecked.ts";

export interface RequirementResult {
  readonly requirement: string;
  readonly met: boolean;
  /** What was found, in a few words. */
  readonly found: string;
}

/** An incomplete run meets nothing, and nor does a figure that cannot be computed or rests on a check that did not run. */
export function checkRequirements(
  requirements: readonly Requirement[],
  summary: Summary,
  againstBaseline?: Comparison | Pairing,
  /** For a run that stopped early: what its trials have settled. */
  settled?: (requirement: Requirement) => Assessment | undefined,
): RequirementResult[] {
  const assess = (requirement: Requirement) => measure(requirement, summary, againstBaseline, settled);
  return requirements.map((requirement) => ({
    requirement: requirement.text,
    ...check(requirement, summary, againstBaseline, assess),
  }));
}

export type Assessment = Omit<RequirementResult, "requirement">;

const missed = (found: string): Assessment => ({ met: false, found });

function check(
  requirement: Requirement,
  summary: Summary,
  comparison: Pairing | undefined,
  assess: (requirement: Requirement) => Assessment,
): Assessment {
  if (!summary.complete) return missed("the run is incomplete");
  if (summary.notRegraded > 0) return missed("not every trial was regraded");
  const figure = requirement.kind === "threshold" ? requirement.figure : FIGURES.broke;
  const outcome = assess(requirement);
  const unchecked = [
    ...summary.unchecked.filter((one) =>
      one.check === NEVER_CONNECTED.check
        ? true
        : figure === FIGURES.falseClaims
          ? !bearsOnPasses(one)
          : bearsOnPasses(one) && one.passed > 0 && !REST_ON_NO_CHECK.includes(figure),
    ),
    ...((figure === FIGURES.broke && comparison?.uncompared) || []),
  ].find(({ check }) => !summary.checksOff.includes(check));
  if (!unchecked || !outcome.met) return outcome;
  const fix = unchecked.check === "rubrics" ? "Name a model with --judge, or add" : "To do without, add";
  return missed(`${uncheckedText(unchecked)} ${fix} --allow-unchecked ${unchecked.check}.`);
}

const REST_ON_NO_CHECK = [FIGURES.errors, FIGURES.cost, FIGURES.costPerTrial, FIGURES.tasks, FIGURES.graded];

function measure(
  requirement: Requirement,
  summary: Summary,
  pairing: Comparison | Pairing | undefined,
  settled?: (requirement: Requirement) => Assessment | undefined,
): Assessment {
  if (requirement.kind === "no-regression" || requirement.figure === FIGURES.broke) {
    const unfit = pairing ? whyUnfit(pairing) : "there is no baseline to compare with";
    if (unfit) return missed(unfit);
  }
  const unknown = missed("the run stopped early, before this was known. Finish it with --resume");
  if (settled) return settled(requirement) ?? unknown;
  const comparison = pairing && "regression" in pairing ? pairing : undefined;
  if (requirement.kind === "no-regression") return comparison ? noRegression(comparison) : unknown;
  const value = requirement.figure.read(summary, comparison) ?? null;
  if (value === null) return missed(whyMissing(requirement.figure, summary));
  const shown = { share: (of: number) => percent(of, 2), dollars, count }[requirement.figure.unit](value);
  return { met: requirement.holds(value), found: `it is ${shown}` };
}

function whyMissing({ unit }: Figure, { cost, skipped }: Summary): string {
  if (unit === "dollars" && (!cost || cost.unreported > 0)) return "the agent did not report all its usage";
  if (unit === "dollars" && cost?.total.dollars === null) return "a price is unknown, and --prices gives one";
  return skipped > 0 ? "--fail-fast withholds this figure" : "this run does not give that figure";
}

/** Why a baseline could let a worse agent through. */
function whyUnfit({ before, after, tasks, leftOut }: Pairing): string | undefined {
  if (!before.complete) return "the baseline is incomplete";
  // A stale baseline must not wave everything through on the few tasks that it still shares. Ids can change too.
  const changed = leftOut.changed.length + Math.min(leftOut.onlyBefore.length, leftOut.onlyAfter.length);
  if (changed > tasks) return `most tasks have changed since the baseline (${count(changed)}), so make a new one`;
  if (before.condition === UNDER_FAULTS && faultsOf(before) !== faultsOf(after)) {
    return `the baseline met other faults (${faultsOf(before)}) than this run (${faultsOf(after)})`;
  }
  return after.stateOnly && !before.stateOnly ? "a judge read the baseline's rubrics, and not this run's" : undefined;
}

function noRegression({ regression, broke, worse, tasks }: Comparison): Assessment {
  if (regression.tasks.length > 0) {
    return missed(
      `${plural(regression.tasks.length, "task")} fell beyond chance: ${shorten(regression.tasks.join(", "), 200)}`,
    );
  }
  const fell = `${broke.length + worse.length || "none"} of ${plural(tasks, "task")} in common fell`;
  if (regression.regressed) return missed(`${fell}, by more in all than a rerun explains`);
  return { met: true, found: broke.length + worse.length > 0 ? `${fell}, by no more than a rerun might` : fell };
}

/** 3 for an incomplete run, 1 for a missed requirement, else 0. */
export function exitCodeOf({ complete }: Pick<Summary, "complete">, results: readonly RequirementResult[]): 0 | 1 | 3 {
  if (!complete) return 3;
  return results.every(({ met }) => met) ? 0 : 1;
}
