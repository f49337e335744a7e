import { cached } from "../../base/maps.ts";
import type { TranscriptRecord, TrialId, VerdictRecord } from "../../episode/records.ts";
import type { TaskRecord } from "../../run/format.ts";
import type { Run } from "../../run/read.ts";
import type { TableShapes } from "../../world/table.ts";
import { type Summary, scoredCondition } from "../summary.ts";
import { type PartingGroup, SkippedTools } from "./groups.ts";
import { type Objection, objectionsIn, type Parting, Passes } from "./parting.ts";
import { quotesIn, shapesFor, type Trace, traceOf } from "./trace.ts";

interface Failure {
  readonly objections: readonly Objection[];
  readonly quotes: readonly string[];
  trace?: Trace;
}

export interface FoundParting {
  readonly here?: Parting;
  readonly earlier?: Parting;
  /** The tools that it never called, and each of this run's `passed` trials did. */
  readonly skipped: readonly string[];
  readonly passed: number;
}

interface Trials {
  readonly id: string;
  readonly condition: string;
  readonly passed: Set<number>;
  readonly passes: Trace[];
  readonly failures: Map<number, Failure>;
}

/** Finding them takes a pass over the transcripts, which the reports of one run share. */
const knownGroups = new WeakMap<Run, PartingGroup[]>();

/** Works out a run's partings from the verdicts and then the transcripts that stream past. */
export class PartingCollector {
  readonly #run: Run;
  readonly #earlier: ReadonlyMap<string, readonly TranscriptRecord[]>;
  readonly #rows = new Map<string, Trials>();
  readonly #tasks: ReadonlyMap<string, TaskRecord>;
  readonly #skipped = new Map<string, SkippedTools>();

  /** `earlier` has passes of another run, under this one's scored condition. */
  constructor(run: Run, earlier: ReadonlyMap<string, readonly TranscriptRecord[]>) {
    this.#run = run;
    this.#tasks = new Map(run.suite.tasks.map((task) => [task.id, task]));
    this.#earlier = earlier;
  }

  addVerdict(verdict: VerdictRecord): void {
    const { task: id, condition, status, trial, findings } = verdict;
    if (!this.#tasks.has(id)) return;
    const trials = cached(
      this.#rows,
      `${condition} ${id}`,
      (): Trials => ({ id, condition, passed: new Set(), passes: [], failures: new Map() }),
    );
    if (status === "pass") trials.passed.add(trial);
    if (status === "fail")
      trials.failures.set(trial, { objections: objectionsIn(findings), quotes: quotesIn(findings) });
    cached(this.#skipped, condition, () => new SkippedTools()).add(verdict);
  }

  addTranscript(transcript: TranscriptRecord): void {
    const trials = this.#rows.get(`${transcript.condition} ${transcript.task}`);
    if (!trials?.failures.size || (trials.passed.size === 0 && !this.#earlier.has(transcript.task))) return;
    const failure = trials.failures.get(transcript.trial);
    const trace = traceOf(transcript, this.#shapesOf(transcript.task), failure?.quotes);
    if (failure) failure.trace = trace;
    else if (trials.passed.has(transcript.trial)) trials.passes.push(trace);
  }

  finish(): { partings: { id: TrialId; found: FoundParting }[]; groups: PartingGroup[] } {
    const scored = scoredCondition(this.#run.manifest);
    const partings = [...this.#rows.values()].flatMap(({ id: task, condition, passes, passed, failures }) => {
      const shapes = this.#shapesOf(task);
      const before = (condition === scored && this.#earlier.get(task)) || [];
      const here = new Passes(passes, shapes);
      const earlier = new Passes(
        before.map((transcript) => traceOf(transcript, shapes)),
        shapes,
      );
      return [...failures].flatMap(([trial, { trace, objections }]) => {
        if (!trace) return [];
        const skipped = this.#skipped.get(condition)?.in(task, trial) ?? [];
        const found = { here: here.partingOf(trace, objections), earlier: earlier.partingOf(trace, objections) };
        return { id: { task, condition, trial }, found: { ...found, skipped, passed: passed.size } };
      });
    });
    const grouped = partings.flatMap(({ id, found: { here, earlier } }) => {
      const parting = here ?? earlier;
      return parting && id.condition === scored ? { ...id, what: parting.what, leftOut: parting.leftOut } : [];
    });
    const groups = this.#skipped.get(scored)?.groups(grouped) ?? [];
    if (this.#earlier.size === 0) knownGroups.set(this.#run, groups);
    return { partings, groups };
  }

  #shapesOf(task: string): TableShapes {
    return shapesFor(this.#run.suite, this.#tasks.get(task));
  }
}

/** The ways in which a run's failures part from its own passes, commonest first. */
export async function partingGroups(run: Run, { byTask }: Summary): Promise<PartingGroup[]> {
  if (!byTask.some(({ passed, failed }) => passed > 0 && failed > 0)) return [];
  const known = knownGroups.get(run);
  if (known) return known;
  const collector = new PartingCollector(run, new Map());
  for await (const verdict of run.verdicts()) collector.addVerdict(verdict);
  for await (const transcript of run.transcripts()) collector.addTranscript(transcript);
  return collector.finish().groups;
}
