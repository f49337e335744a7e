import { cached } from "../base/maps.ts";
import type { VerdictRecord } from "../episode/records.ts";
import { NEVER_CONNECTED } from "../grade/finding.ts";
import type { Run } from "../run/read.ts";
import { finished } from "../task/transcript.ts";
import { madeFalseClaim } from "./agreement.ts";
import type { CostCollector } from "./cost.ts";
import { FailureCollector } from "./failures.ts";
import { countFaults, noFaults, UNDER_FAULTS } from "./faults.ts";
import { countGate, noGateCounts } from "./gate.ts";
import type { ProfileCollector } from "./profile.ts";
import { countRestraint, emptyRestraint } from "./restraint.ts";
import { SignatureCollector } from "./signatures.ts";
import { countVerdict, emptyTally, familyOf, MARKS, type Tally } from "./tally.ts";
import { neverConnected, type UncheckedTrials, uncheckedIn } from "./unchecked.ts";

// Providers put request ids in their messages, which would make every error a cause of its own.
const MOST_ERROR_CAUSES = 50;

export async function gatherVerdicts(
  run: Run,
  scored: string,
  costs: CostCollector,
  profile: ProfileCollector | undefined,
) {
  const { manifest, suite } = run;

  const tasks = new Map(suite.tasks.map((task) => [task.id, task]));
  const tables = new Map(suite.worlds.map((world) => [world.name, world.tables]));
  const seen = {
    tallies: new Map(manifest.conditions.map((condition) => [condition, new Map<string, Tally>()])),
    marks: new Map<string, (string | undefined)[]>(),
    failures: new FailureCollector(),
    signatures: new SignatureCollector(),
    restraint: emptyRestraint(),
    errorCauses: new Map<string, number>(),
    rulings: [] as VerdictRecord[],
    faults: noFaults(),
    gate: noGateCounts(),
    unchecked: new Map<string, Omit<UncheckedTrials, "off">>(),
    discardedAttempts: 0,
    falseClaims: 0,
    notRegraded: 0,
    stateOnly: false,
  };
  const [connected, unconnected]: [Set<string>, typeof seen.unchecked] = [new Set(), new Map()];
  for await (const verdict of run.verdicts()) {
    const task = tasks.get(verdict.task);
    const tallies = seen.tallies.get(verdict.condition);
    if (!task || !tallies || verdict.trial > manifest.k) continue;
    countVerdict(cached(tallies, task.id, emptyTally), verdict);
    if (manifest.stoppedEarly) cached(seen.marks, task.id, () => [])[verdict.trial - 1] = MARKS[verdict.status];
    seen.discardedAttempts += verdict.attempt - 1;
    if (verdict.source === "ruling") seen.rulings.push(verdict);
    else if (verdict.notes?.regradeFailed) seen.notRegraded++;
    if (verdict.status === "error") {
      const given = verdict.error ?? "No cause was recorded.";
      const cause = seen.errorCauses.has(given) || seen.errorCauses.size < MOST_ERROR_CAUSES ? given : "Other causes.";
      seen.errorCauses.set(cause, (seen.errorCauses.get(cause) ?? 0) + 1);
      continue;
    }
    if (!neverConnected(verdict)) connected.add(task.world);
    for (const { check, reason } of uncheckedIn(verdict)) {
      const [counts, key] =
        check === NEVER_CONNECTED.check ? [unconnected, task.world] : [seen.unchecked, `${check} ${reason}`];
      const counted = cached(counts, key, () => ({ check, reason, trials: 0, passed: 0 }));
      counted.trials++;
      // A person's pass rests on no check.
      if (verdict.status === "pass" && verdict.source !== "ruling") counted.passed++;
    }
    const shapes = tables.get(task.world) ?? {};
    if (manifest.agent.kind !== "script" && finished(verdict.facts)) costs.expect(verdict);
    profile?.add(verdict, shapes, familyOf(task));
    if (verdict.condition === UNDER_FAULTS) countFaults(seen.faults, verdict.facts);
    if (verdict.status === "fail") seen.signatures.add(verdict);
    if (verdict.condition !== scored) continue;
    if (verdict.status === "fail") seen.failures.add(verdict, shapes);
    if (madeFalseClaim(verdict)) seen.falseClaims++;
    if (verdict.stateOnly) seen.stateOnly = true;
    countGate(seen.gate, verdict);
    countRestraint(seen.restraint, task, verdict);
  }
  for (const [world, { check, reason, trials, passed }] of unconnected) {
    if (connected.has(world)) continue;
    const counted = cached(seen.unchecked, `${check} ${reason}`, () => ({ check, reason, trials: 0, passed: 0 }));
    counted.trials += trials;
    counted.passed += passed;
  }
  return seen;
}
