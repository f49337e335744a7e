import type { Audit } from "../../audit/index.ts";
import { EndstateError } from "../../base/errors.ts";
import { plural } from "../../base/words.ts";
import { ROUNDING } from "../../metrics/arithmetic.ts";

export interface CheckRequirement {
  readonly text: string;
  readonly needsMutation: boolean;
  /** Why it is not met. Empty if the output already says. */
  whyUnmet(audit: Audit): string | undefined;
}

const SCORE = /^mutation\s*>=\s*(\d+(?:\.\d+)?)(%?)$/;

export function readCheckRequirement(text: string): CheckRequirement {
  if (text === "no-defects" || text === "no-problems") {
    const counts = (severity: string) => text === "no-problems" || severity === "defect";
    const whyUnmet = ({ problems }: Audit) => (problems.some(({ severity }) => counts(severity)) ? "" : undefined);
    return { text, needsMutation: false, whyUnmet };
  }
  const [, number, unit] = SCORE.exec(text.trim()) ?? [];
  const least = Number(number) / (unit ? 100 : 1);
  if (!(least <= 1)) {
    throw new EndstateError("bad_option", `--require ${text} is not a condition of check.`, {
      hint: 'Use no-defects, no-problems, or a share up to 100%, as in "mutation>=95%".',
    });
  }
  return {
    text,
    needsMutation: true,
    whyUnmet({ mutation }) {
      if (mutation?.skipped) return `${plural(mutation.skipped, "task")} could not be tried.`;
      if (mutation?.score == null) return "No task has an outcome to spoil.";
      return mutation.score < least - ROUNDING ? "" : undefined;
    },
  };
}
