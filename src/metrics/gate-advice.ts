// What to add to a gate, for the failures that it let through. Rules are drawn from what the passing trials did, and
// are then run, as the gate would run them, on every request of the run.
import { cached, groupBy } from "../base/maps.ts";
import { trialKey, type VerdictRecord } from "../episode/records.ts";
import type { Finding } from "../grade/finding.ts";
import type { TaskRecord } from "../run/format.ts";
import type { Run } from "../run/read.ts";
import { netChanges } from "../state/changeset.ts";
import type { Transcript } from "../task/transcript.ts";
import { writtenEffect } from "../task/write.ts";
import type { Called } from "../world/call.ts";
import type { RuleContext } from "../world/rules.ts";
import { DEFAULT_ACTOR } from "../world/tool.ts";
import { isLetThrough } from "./gate.ts";
import { type Candidate, literal, Precedents } from "./gate-candidates.ts";

export interface GateAdvice {
  readonly world: string;
  /** A rule is for the world. An `expect` is for the draft of one request, and `code` is then an example. */
  readonly kind: "rule" | "expect";
  readonly code: string;
  /** The failures that it would have stopped, beyond those of the advice before it. */
  readonly stops: number;
  /** For an `expect`, the task that the example is from. */
  readonly task?: string;
}

const MOST_OF_A_KIND = 3;
// A rule that is made to fit one failure says nothing of the next.
const FEWEST_STOPPED = 2;

export async function adviseGate(run: Run, condition: string): Promise<GateAdvice[]> {
  const tasks = new Map(run.suite.tasks.map((task) => [task.id, task]));
  const passes = new Set<string>();
  const failures = new Map<string, VerdictRecord>();
  for await (const verdict of run.verdicts()) {
    if (verdict.condition !== condition) continue;
    if (verdict.status === "pass") passes.add(trialKey(verdict));
    else if (verdict.status === "fail" && isLetThrough(verdict)) failures.set(trialKey(verdict), verdict);
  }
  if (failures.size === 0) return [];

  const worldOf = (task: string) => tasks.get(task)?.world ?? "";
  const precedents = new Map(run.suite.worlds.map(({ name, tables }) => [name, new Precedents(tables)]));
  for await (const record of run.transcripts()) {
    if (!passes.has(trialKey(record))) continue;
    for (const { changes } of requestsOf(record)) precedents.get(worldOf(record.task))?.add(changes);
  }

  const candidates = new Map<string, Map<string, Candidate & { stopped: Set<string> }>>();
  for (const { task, findings } of failures.values()) {
    const ofWorld = cached(candidates, worldOf(task), () => new Map());
    for (const candidate of precedents.get(worldOf(task))?.rulesAgainst(findings.filter(isAboutState)) ?? []) {
      cached(ofWorld, candidate.code, () => ({ ...candidate, stopped: new Set<string>() }));
    }
  }
  for await (const record of run.transcripts()) {
    const [key, ofWorld] = [trialKey(record), candidates.get(worldOf(record.task))];
    if (!ofWorld || !(passes.has(key) || failures.has(key))) continue;
    for (const request of requestsOf(record)) {
      for (const { code, rule, stopped } of ofWorld.values()) {
        if ((await rule.check(request)).length === 0) continue;
        if (passes.has(key)) ofWorld.delete(code);
        else stopped.add(key);
      }
    }
  }

  const rules = [...candidates].flatMap(([world, ofWorld]) => [...ofWorld.values()].map((one) => ({ world, ...one })));
  const advice: GateAdvice[] = [];
  while (advice.length < MOST_OF_A_KIND) {
    const [best] = rules
      .map((rule) => ({ ...rule, left: [...rule.stopped].filter((key) => failures.has(key)) }))
      .sort((a, b) => b.left.length - a.left.length || (a.code < b.code ? -1 : 1));
    if (!best || best.left.length < FEWEST_STOPPED) break;
    advice.push({ world: best.world, kind: "rule", code: best.code, stops: best.left.length });
    for (const key of best.left) failures.delete(key);
  }
  return [...advice, ...expectsFor([...failures.values()], tasks)];
}

const isAboutState = ({ by, advisory, table }: Finding) => by === "state" && !advisory && table !== undefined;

/** Each turn is a draft of its own. The rules that are tried here read no table. */
function requestsOf({ entries }: Transcript): RuleContext[] {
  const turns: Called[][] = [[]];
  for (const entry of entries) {
    if (entry.kind === "user") turns.push([]);
    else if (entry.kind === "call" && !entry.dropped) turns.at(-1)?.push(entry);
  }
  return turns.flatMap((calls) => {
    const changes = netChanges(calls.flatMap((call) => call.changes));
    return changes.length > 0 ? { changes, calls, db: {}, actor: DEFAULT_ACTOR, facts: {}, now: new Date() } : [];
  });
}

/** What no rule can know, such as the amount that this customer asked for, only the request's `expect` can say. */
function expectsFor(failures: readonly VerdictRecord[], tasks: ReadonlyMap<string, TaskRecord>): GateAdvice[] {
  const examples = failures.flatMap(({ task: id, findings }) => {
    const [task, finding] = [tasks.get(id), findings.find(isAboutState)];
    if (!task || !finding) return [];
    const { table, key, field } = finding;
    const ofTable = task.expected.anyOf[0]?.filter((effect) => effect.table === table) ?? [];
    const effect = ofTable.find((one) => one.key === key) ?? ofTable[0];
    const value = field === undefined ? undefined : effect?.with?.[field];
    const shown = effect && { ...effect, as: undefined, with: field && value !== undefined ? { [field]: value } : {} };
    const code = `expect: [${shown ? `${literal(writtenEffect(shown))}, …` : "…"}]${shown ? "" : `, with nothing of ${table}`}`;
    return { world: task.world, task: id, code, cause: JSON.stringify([task.world, table, field, Boolean(effect)]) };
  });
  const sorted = examples.toSorted((a, b) => (a.task + a.code < b.task + b.code ? -1 : 1));
  return [...groupBy(sorted, ({ cause }) => cause).values()]
    .sort((a, b) => b.length - a.length)
    .slice(0, MOST_OF_A_KIND)
    .flatMap((alike) =>
      alike
        .slice(0, 1)
        .map(({ world, task, code }): GateAdvice => ({ world, kind: "expect", code, stops: alike.length, task })),
    );
}
