import { cached } from "../../base/maps.ts";
import type { TranscriptRecord, TrialId, VerdictRecord } from "../../episode/records.ts";
import { type PartingGroup, SkippedTools } from "../../metrics/parting/groups.ts";
import { type Objection, objectionsIn, Passes } from "../../metrics/parting/parting.ts";
import { quotesIn, shapesFor, type Trace, traceOf } from "../../metrics/parting/trace.ts";
import { scoredCondition } from "../../metrics/summary.ts";
import type { TaskRecord } from "../../run/format.ts";
import type { Run } from "../../run/read.ts";
import type { TableShapes } from "../../world/table.ts";
import type { Packed, Row } from "./page.ts";

interface Failure {
  readonly objections: readonly Objection[];
  readonly quotes: readonly string[];
  trace?: Trace;
}

interface Trials {
  passed: number;
  readonly passes: Trace[];
  readonly failures: Map<number, Failure>;
}

/** Works out a run's partings from the verdicts and then the transcripts that stream past on their way to the page. */
export class PartingCollector {
  readonly #run: Run;
  readonly #earlier: ReadonlyMap<string, readonly TranscriptRecord[]>;
  readonly #rows = new Map<Row, Trials>();
  readonly #skipped = new Map<string, SkippedTools>();

  /** `earlier` has passes of another run, under this one's scored condition. */
  constructor(run: Run, earlier: ReadonlyMap<string, readonly TranscriptRecord[]>) {
    this.#run = run;
    this.#earlier = earlier;
  }

  addVerdict(row: Row, verdict: VerdictRecord): void {
    const { status, trial, findings } = verdict;
    const trials = cached(this.#rows, row, (): Trials => ({ passed: 0, passes: [], failures: new Map() }));
    if (status === "pass") trials.passed++;
    if (status === "fail")
      trials.failures.set(trial, { objections: objectionsIn(findings), quotes: quotesIn(findings) });
    cached(this.#skipped, row.condition, () => new SkippedTools()).add(verdict);
  }

  addTranscript(row: Row, transcript: TranscriptRecord): void {
    const trials = this.#rows.get(row);
    if (!trials?.failures.size || (trials.passed === 0 && !this.#earlier.has(transcript.task))) return;
    const failure = trials.failures.get(transcript.trial);
    const trace = traceOf(transcript, this.#shapesOf(row), failure?.quotes);
    if (failure) failure.trace = trace;
    else if (row.cells[transcript.trial]?.status === "pass") trials.passes.push(trace);
  }

  finish(): { partings: { id: TrialId; found: Packed["parting"] }[]; groups: PartingGroup[] } {
    const scored = scoredCondition(this.#run.manifest);
    const partings = [...this.#rows].flatMap(([row, { passes, passed, failures }]) => {
      const [task, shapes] = [this.#taskOf(row)?.id ?? "", this.#shapesOf(row)];
      const before = (row.condition === scored && this.#earlier.get(task)) || [];
      const here = new Passes(passes, shapes);
      const earlier = new Passes(
        before.map((transcript) => traceOf(transcript, shapes)),
        shapes,
      );
      return [...failures].flatMap(([trial, { trace, objections }]) => {
        if (!trace) return [];
        const skipped = this.#skipped.get(row.condition)?.in(task, trial) ?? [];
        const found = { here: here.partingOf(trace, objections), earlier: earlier.partingOf(trace, objections) };
        return { id: { task, condition: row.condition, trial }, found: { ...found, skipped, passed } };
      });
    });
    const grouped = partings.flatMap(({ id, found: { here, earlier } }) => {
      const parting = here ?? earlier;
      return parting && id.condition === scored ? { ...id, what: parting.what, leftOut: parting.leftOut } : [];
    });
    return { partings, groups: this.#skipped.get(scored)?.groups(grouped) ?? [] };
  }

  #taskOf({ task }: Row): TaskRecord | undefined {
    return this.#run.suite.tasks[task];
  }

  #shapesOf(row: Row): TableShapes {
    return shapesFor(this.#run.suite, this.#taskOf(row));
  }
}
