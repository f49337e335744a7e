import { plural } from "../base/words.ts";
import { NEVER_CONNECTED, UNREAD_RUBRICS, type Unchecked, type Verdict } from "../grade/finding.ts";

/** A check that did not run in some of a run's trials. */
export interface UncheckedTrials extends Unchecked {
  trials: number;
  /** Those of them that passed, and might not have. */
  passed: number;
  /** The user turned it off by name, so it holds back no requirement. */
  readonly off: boolean;
}

/** Verdicts of 0.1.0 have only `stateOnly`. */
export function uncheckedIn({ unchecked, stateOnly }: Pick<Verdict, "unchecked" | "stateOnly">): readonly Unchecked[] {
  return unchecked ?? (stateOnly ? [UNREAD_RUBRICS] : []);
}

export const neverConnected = ({ unchecked = [] }: Pick<Verdict, "unchecked">): boolean =>
  unchecked.some(({ check }) => check === NEVER_CONNECTED.check);

/** Whether a pass is in doubt without this check. Only `falseClaims` rests on the check of claims. */
export const bearsOnPasses = ({ check }: Unchecked): boolean => check !== "claims";

export function uncheckedText({ check, reason, trials, off }: Unchecked & Partial<UncheckedTrials>): string {
  const where = trials === undefined ? "" : ` in ${plural(trials, "trial")}`;
  return `Not checked${off ? ", as you asked" : ""}: ${check}${where}, because ${reason}.`;
}
