import { EndstateError } from "../base/errors.ts";
import { shorten, suggest } from "../base/words.ts";
import { ROUNDING } from "./arithmetic.ts";
import type { Comparison } from "./compare.ts";
import { passAtK, passHatK } from "./estimators.ts";
import type { Range } from "./intervals.ts";
import type { Outcomes } from "./regression.ts";
import type { Summary } from "./summary.ts";

/** One of the `tasks` of a run that is under way, with the baseline's results for it. */
interface Unfinished extends Outcomes {
  readonly before: Outcomes | undefined;
  readonly k: number;
  readonly tasks: number;
}

export interface Figure {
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

export const FIGURES: Readonly<Record<string, Figure>> = {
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
