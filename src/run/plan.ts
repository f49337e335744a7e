// What a run is to be, and whether two are the same.

import { canonicalJson } from "../base/json.ts";
import { redact } from "../base/secrets.ts";
import { VERSION } from "../base/version.ts";
import { showValue } from "../base/words.ts";
import type { DescribedSuite } from "./describe.ts";
import { type Manifest, RUN_FORMAT, type RunSettings } from "./format.ts";

export interface RunPlan
  extends RunSettings,
    Pick<Manifest, "k" | "conditions" | "failFast" | "checksOff" | "words" | "notices"> {
  readonly source: string;
  readonly name: string;
  readonly suite: DescribedSuite;
  readonly draw?: Manifest["suite"]["draw"];
}

export function manifestFor({ source, name, suite, draw, ...settings }: RunPlan): Manifest {
  return {
    format: RUN_FORMAT,
    versions: { endstate: VERSION, node: process.versions.node },
    createdAt: new Date().toISOString(),
    suite: { source, name, digest: suite.digest, ...(draw && { draw }) },
    ...settings,
  };
}

/** The first thing that could make the two runs' verdicts differ, in words. `butCode` leaves out the agent's file. */
export function differenceBetween(earlier: Manifest, now: Manifest, { butCode = false } = {}): string | undefined {
  const stored = (value: unknown) => redact(canonicalJson(value ?? null));
  for (const role of ["agent", "user", "judge"] as const) {
    const [was, is] = [earlier[role], now[role]];
    if (stored(was?.name) !== stored(is?.name))
      return `its ${role} was ${was?.name ?? "none"}, and now is ${is?.name ?? "none"}`;
    const names = Object.keys({ ...was?.settings, ...is?.settings }).filter((name) => !butCode || name !== "code");
    const setting = names.find((name) => stored(was?.settings?.[name]) !== stored(is?.settings?.[name]));
    if (setting) {
      const [before, after] = [was, is].map((actor) => showValue(actor?.settings?.[setting]));
      return `its ${role}'s ${setting} was ${before}, and now is ${after}`;
    }
  }
  for (const name of ["seed", "limits", "options", "conditions"] as const) {
    if (stored(earlier[name]) === stored(now[name])) continue;
    return `its ${name} changed from ${showValue(earlier[name])} to ${showValue(now[name])}`;
  }
  return earlier.suite.digest === now.suite.digest
    ? undefined
    : "its tasks or their worlds have changed, or other tasks are chosen";
}
