import { EndstateError } from "../base/errors.ts";
import { plural, shorten, suggest } from "../base/words.ts";
import { NEVER_CONNECTED } from "../grade/finding.ts";
import { ROUNDING } from "./arithmetic.ts";
import type { Comparison, Pairing } from "./compare.ts";
import { count, dollars, percent } from "./display.ts";
import { passAtK, passHatK } from "./estimators.ts";
import { faultsOf, UNDER_FAULTS } from "./faults.ts";
import type { Range } from "./intervals.ts";
import type { Outcomes } from "./regression.ts";
import type { Summary } from "./summary.ts";
import { bearsOnPasses, uncheckedText } from "./unchecked.ts";

/** One of the `tasks` of a run that is under way, with the baseline's results for it. */
interface Unfinished extends Outcomes {
  readonly before: Outcomes | undefined;
  readonly k: number;
  readonly tasks: number;
}

interface Figure {
  readonly unit: "share" | "count" | "dollars";
  read(summary: Summary, againstBaseline?: Comparison): number | null | undefined;
  /** For a figure that is a sum over tasks: the least and the most that one can add, however its other trials go. */
  ofTask?(task: Unfinished): Range;
  /** It counts the trials with a false claim, which are added to that sum. */
  readonly countsClaims?: boolean;
}

const share = (read: Figure["read"]): Figure => ({ unit: "share", read });
const passes = (estimator: typeof passAtK, draws: number | undefined, read: Figure["read"]): Figure => ({
  ...share(read),
  ofTask: ({ passed, failed, k, tasks }) => ({
    low: estimator(passed, k, draws ?? k) / tasks,
    high: estimator(k - failed, k, draws ?? k) / tasks,
  }),
});
const counted = (read: Figure["read"], ofTask?: Figure["ofTask"]): Figure => ({ unit: "count", read, ofTask });
const money = (read: Figure["read"]): Figure => ({ unit: "dollars", read });

const PROFILE_FIGURES: Readonly<Record<string, Figure>> = {
  consistency: share((summary) => summary.profile?.consistency),
  robustness: share((summary) => summary.profile?.robustness),
  predictability: share((summary) => summary.profile?.predictability),
  safety: share((summary) => summary.profile?.safety),
  overall: share((summary) => summary.profile?.overall),
};

const FIGURES: Readonly<Record<string, Figure>> = {
  passAt1: passes(passAtK, 1, (summary) => summary.passAt1),
  passAtK: passes(passAtK, undefined, (summary) => summary.passAtK),
  passAllK: passes(passHatK, undefined, (summary) => summary.passAllK),
  errors: counted((summary) => summary.errors),
  falseClaims: {
    ...counted(
      (summary) => (summary.skipped > 0 ? null : summary.falseClaims),
      ({ passed, failed, k }) => ({ low: 0, high: k - passed - failed }),
    ),
    countsClaims: true,
  },
  cost: money((summary) => summary.cost?.total.dollars),
  costPerTrial: money((summary) => summary.cost?.perTrial),
  costPerSuccess: money((summary) => summary.cost?.perSuccess),
  costPerDependableTask: money((summary) => summary.cost?.perDependableTask),
  survival: share((summary) => summary.survival),
  broke: counted(
    (_, comparison) => comparison?.broke.length,
    ({ before, passed, failed, k }) => ({
      low: Number(before?.failed === 0 && failed > 0),
      high: Number(before?.failed === 0 && passed < k),
    }),
  ),
  tasks: counted(
    (summary) => summary.tasks,
    () => ({ low: 1, high: 1 }),
  ),
  graded: counted(
    (summary) => summary.graded,
    ({ passed, failed, k }) => ({ low: passed + failed, high: k }),
  ),
  ...PROFILE_FIGURES,
};

/** Each is given the figure less the threshold. */
const OPERATORS = new Map<string, (gap: number) => boolean>([
  [">=", (gap) => gap >= -ROUNDING],
  ["<=", (gap) => gap <= ROUNDING],
  [">", (gap) => gap > ROUNDING],
  ["<", (gap) => gap < -ROUNDING],
  ["=", (gap) => Math.abs(gap) <= ROUNDING],
  ["==", (gap) => Math.abs(gap) <= ROUNDING],
]);

export interface Threshold {
  readonly kind: "threshold";
  readonly text: string;
  readonly figure: Figure;
  readonly threshold: number;
  holds(value: number): boolean;
}

export type Requirement = Threshold | { readonly kind: "no-regression"; readonly text: string };

/** What is known before the run, so that a requirement which could never be checked stops it at once. */
export interface RequireContext {
  readonly k?: number;
  readonly hasBaseline?: boolean;
  readonly hasProfile?: boolean;
}

const LONGEST_REQUIREMENT = 100;
const THRESHOLD = /^([^<>=\s]+)\s*([<>=]+)\s*(\$?)(\d+\.?\d*|\.\d+)\s*(%?)$/;
const EXAMPLE = `Write it as in --require "pass@1>=90%". Keep the quotes, or the shell takes > for itself.`;

/** Each text holds one requirement, or several with commas between them. */
export function parseRequirements(texts: readonly string[], context: RequireContext = {}): Requirement[] {
  return texts.flatMap((text) => text.split(",")).map((text) => parseRequirement(text.trim(), context));
}

function parseRequirement(text: string, { k, hasBaseline, hasProfile }: RequireContext): Requirement {
  const bad = (problem: string, hint: string) =>
    new EndstateError("bad_option", `--require ${JSON.stringify(shorten(text, 60))}: ${problem}.`, { hint });
  const needBaseline = () => {
    if (hasBaseline === false) throw bad("there is no run to compare with", "Name one with --baseline.");
  };
  if (plainName(text) === "noregression") {
    needBaseline();
    return { kind: "no-regression", text };
  }
  const parts = text.length <= LONGEST_REQUIREMENT ? THRESHOLD.exec(text) : null;
  const [, name = "", sign = "", dollarSign, digits, percentSign] = parts ?? [];
  const operator = OPERATORS.get(sign);
  if (!operator) throw bad("this is not a figure, one of >= > <= < =, and a number", EXAMPLE);

  const [, curve, draws] = /^pass([@^]|at|hat)([1-9]\d*|k)$/.exec(plainName(name)) ?? [];
  if (k !== undefined && Number(draws) > k) {
    throw bad(`${name} needs ${draws} trials of each task, and k is ${k}`, `Run with -k ${draws}.`);
  }
  const [estimator, points] =
    curve === "@" || curve === "at" ? ([passAtK, "passAt"] as const) : ([passHatK, "passHat"] as const);
  const figure = curve
    ? passes(estimator, Number(draws) || undefined, (summary) => summary[points][(Number(draws) || summary.k) - 1])
    : Object.entries(FIGURES).find(([known]) => plainName(known) === plainName(name))?.[1];
  if (!figure) throw bad(`there is no figure "${name}"`, suggest(name, ["no-regression", ...Object.keys(FIGURES)]));
  if (figure === FIGURES.broke) needBaseline();
  if (hasProfile === false && Object.values(PROFILE_FIGURES).includes(figure)) {
    throw bad(`${name} is a figure of the reliability profile`, "Run with --profile.");
  }

  if ((percentSign && figure.unit !== "share") || (dollarSign && figure.unit !== "dollars")) {
    throw bad(`${name} is not in ${dollarSign ? "dollars" : "per cent"}`, "Give a plain number.");
  }
  const threshold = Number(digits) / (percentSign ? 100 : 1);
  if (figure.unit === "share" && threshold > 1) {
    throw bad(`${name} is a share from 0 to 1`, "Write 0.9 or 90% for nine in ten.");
  }
  return { kind: "threshold", text, figure, threshold, holds: (value) => operator(value - threshold) };
}

function plainName(name: string): string {
  return name.toLowerCase().replaceAll(/[-_]/g, "");
}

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
