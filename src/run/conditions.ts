import { badOption } from "../base/options.ts";
import { suggest } from "../base/words.ts";
import { DEFAULT_FAULT_RATE, FAULT_KINDS, type FaultPlan } from "../episode/conditions/faults.ts";
import { BASELINE, PERTURBATIONS } from "../episode/records.ts";
import type { TrialSpec } from "./spec.ts";

/** The conditions that every task is tried under, and the faults of the one that has any. */
export function planConditions(spec: TrialSpec): { conditions: string[]; faults?: FaultPlan } {
  const { profile, faults, faultRate: rate = DEFAULT_FAULT_RATE } = spec;
  if (profile && spec.failFast)
    throw badOption("--profile needs the trials that --fail-fast skips.", "Leave one of them out.");
  if (!profile && !faults) {
    if (spec.faultRate !== undefined) throw badOption("--fault-rate has no faults to apply to.", "Add --faults.");
    return { conditions: [BASELINE] };
  }
  if (rate > 1)
    throw badOption(`--fault-rate ${rate} is more than 1.`, "Give a share of the calls from 0 to 1, such as 0.2.");
  const named: readonly string[] = Array.isArray(faults) ? faults : FAULT_KINDS;
  const unknown = named.find((name) => !FAULT_KINDS.some((kind) => kind === name));
  if (unknown !== undefined)
    throw badOption(`--faults ${unknown}: there is no such fault.`, suggest(unknown, FAULT_KINDS));
  return {
    conditions: profile ? [BASELINE, ...PERTURBATIONS] : ["faults"],
    faults: { kinds: FAULT_KINDS.filter((kind) => named.includes(kind)), rate },
  };
}
