import { shorten } from "../../base/words.ts";
import { type TranscriptRecord, type TrialId, trialKey, type VerdictRecord } from "../../episode/records.ts";
import type { Status } from "../../grade/finding.ts";
import { madeFalseClaim } from "../../metrics/agreement.ts";
import { causesOf } from "../../metrics/causes.ts";
import { PartingCollector } from "../../metrics/parting/collect.ts";
import { earlierPasses } from "../../metrics/parting/earlier.ts";
import { uncheckedIn } from "../../metrics/unchecked.ts";
import type { Run } from "../../run/read.ts";
import type { Change, Changeset } from "../../state/changeset.ts";
import { changedFields, pickFields } from "../../state/rows.ts";
import { GRADERS } from "../findings.ts";
import type { Reported } from "../reported.ts";
import { Packer } from "./pack.ts";
import { type Cell, type Listed, type Packed, type PageRun, packedId, type Row } from "./page.ts";

/**
 * How the room for conversations is shared out, so that passes cannot crowd out failures, nor one task another.
 * `firsts` is for each task's first pass, first failure and first error.
 */
const SHARES = { firsts: 0.4, failures: 0.4, passes: 0.2 };

const LONGEST_OPENING = 140;
/** Of one list of changes or findings. The run folder has them all. */
const MOST_LISTED = 200;
/** Of each task, to choose the nearest from. */
const EARLIER_PASSES = 3;

/** Streams one run's tasks, verdicts and conversations as HTML, and fills in the grid as it goes. */
export class TrialWriter {
  readonly rows: readonly Row[];
  partings: PageRun["partings"] = [];
  leftOut = 0;
  readonly #report: Reported;
  readonly #place: number;
  readonly #rowPlaces = new Map<string, number>();

  /** `place` is the run's among those of the page. */
  constructor(report: Reported, place: number) {
    this.#report = report;
    this.#place = place;
    const { manifest, suite } = report.run;
    this.rows = suite.tasks.flatMap(({ id }, task) =>
      manifest.conditions.map((condition, at) => {
        this.#rowPlaces.set(trialKey({ task: id, condition, trial: 0 }), task * manifest.conditions.length + at);
        return { task, condition, cells: {} };
      }),
    );
  }

  /** `room` is how many bytes the conversations may take. */
  async *html(room: number, earlier: Run | undefined): AsyncGenerator<string> {
    const { run, summary } = this.#report;
    const failing = run.suite.tasks.filter((_, at) => summary.byTask[at]?.failed);
    const wanted = { condition: summary.condition, most: EARLIER_PASSES };
    const passes: Map<string, TranscriptRecord[]> = earlier ? await earlierPasses(earlier, failing, wanted) : new Map();
    const partings = new PartingCollector(run, passes);
    yield* this.#tasks();
    yield* this.#verdicts(partings);
    yield* this.#transcripts(room, partings);
    yield* this.#partings(partings, [...passes.values()].flat());
  }

  #find(trial: TrialId): { row: Row; id: string } | undefined {
    const at = this.#rowPlaces.get(trialKey({ task: trial.task, condition: trial.condition, trial: 0 })) ?? -1;
    const row = this.rows[at];
    return row && { row, id: packedId(this.#place, at, trial.trial) };
  }

  async *#tasks() {
    const packer = new Packer("task");
    for (const [at, { expected, reply }] of this.#report.run.suite.tasks.entries()) {
      yield await packer.add(packedId(this.#place, at), { expected, reply });
    }
    yield await packer.finish();
  }

  async *#verdicts(partings: PartingCollector) {
    const { run, summary } = this.#report;
    const signatures = new Map(summary.signatures.map(({ text }, at) => [text, at]));
    const checked = new Map(summary.agreement?.byTrial.map((ruling) => [trialKey(ruling), ruling.checker]));
    const packer = new Packer("verdict");
    for await (const verdict of run.verdicts()) {
      const found = this.#find(verdict);
      if (!found) continue;
      found.row.cells[verdict.trial] = cellOf(verdict, signatures);
      partings.addVerdict(verdict);
      const html = await packer.add(found.id, packedVerdict(verdict, checked.get(trialKey(verdict))));
      if (html) yield html;
    }
    yield await packer.finish();
  }

  async *#transcripts(room: number, partings: PartingCollector) {
    const budget = (share: number) => ({ packer: new Packer("transcript"), room: room * share });
    const [firsts, failures, passes] = [budget(SHARES.firsts), budget(SHARES.failures), budget(SHARES.passes)];
    const seen = new Set<string>();
    for await (const transcript of this.#report.run.transcripts()) {
      const found = this.#find(transcript);
      const status = found?.row.cells[transcript.trial]?.status;
      if (!found || !status) continue;
      found.row.asked ??= openingOf(transcript);
      partings.addTranscript(transcript);

      const outcome = `${status} ${found.row.task}`;
      const budgets = [...(seen.has(outcome) ? [] : [firsts]), status === "pass" ? passes : failures];
      seen.add(outcome);
      const chosen = budgets.find(({ packer, room }) => packer.written < room);
      if (!chosen) this.leftOut++;
      const html = await chosen?.packer.add(found.id, packedTranscript(transcript));
      if (html) yield html;
    }
    for (const { packer } of [firsts, failures, passes]) yield await packer.finish();
  }

  async *#partings(collector: PartingCollector, passes: readonly TranscriptRecord[]) {
    const { partings, groups } = collector.finish();
    const [packer, earlier] = [new Packer("parting"), new Packer("earlier")];
    const nearest = new Set<string>();
    for (const { id, found } of partings) {
      const html = await packer.add(this.#find(id)?.id ?? "", found);
      if (html) yield html;
      if (found.earlier) nearest.add(trialKey({ ...id, trial: found.earlier.pass }));
    }
    for (const transcript of passes) {
      const found = this.#find(transcript);
      if (!found || !nearest.has(trialKey(transcript))) continue;
      found.row.passedEarlier = true;
      yield await earlier.add(found.id, packedTranscript(transcript));
    }
    yield (await packer.finish()) + (await earlier.finish());

    const { condition } = this.#report.summary;
    this.partings = groups.map(({ what, failures }, at) => {
      for (const failure of failures) {
        const cell = this.#find({ ...failure, condition })?.row.cells[failure.trial];
        if (cell) cell.partings = [...(cell.partings ?? []), at];
      }
      return { what, failures: failures.length, tasks: new Set(failures.map(({ task }) => task)).size };
    });
  }
}

function cellOf(verdict: VerdictRecord, signatures: ReadonlyMap<string, number>): Cell {
  const { status, facts, source } = verdict;
  return {
    status,
    ...(status === "fail" && { signatures: causesOf(verdict).flatMap(({ text }) => signatures.get(text) ?? []) }),
    ...(madeFalseClaim(verdict) && { falseClaim: true }),
    ...(facts.faults?.length && { faulted: true }),
    ...(source === "ruling" && { ruled: true }),
  };
}

function packedVerdict(verdict: VerdictRecord, checked: Status | undefined): Packed["verdict"] {
  const { error, equivalent, attempt, ruling, notes, log, facts } = verdict;
  const findings = verdict.findings.slice(0, MOST_LISTED).map((finding) => ({
    ...finding,
    more: finding.more && { ...finding.more, keys: [] },
    grader: GRADERS[finding.by] ?? finding.by,
  }));
  const unchecked = uncheckedIn(verdict);
  const unlisted = verdict.findings.length - findings.length;
  return {
    findings,
    unlisted,
    error,
    equivalent,
    unchecked,
    attempt,
    ruling,
    notes,
    log,
    ms: facts.ms,
    ...(ruling && { checked }),
  };
}

function packedTranscript({ entries, ending, reason, changes }: TranscriptRecord): Packed["transcript"] {
  return {
    entries: entries.map((entry) => (entry.kind === "call" ? { ...entry, ...listed(entry.changes) } : entry)),
    ending,
    reason,
    ...listed(changes),
  };
}

function listed(changes: Changeset): Listed {
  return { changes: changes.slice(0, MOST_LISTED).map(slim), unlisted: Math.max(0, changes.length - MOST_LISTED) };
}

function slim(change: Change): Change {
  if (change.op !== "update") return change;
  const fields = changedFields(change.before, change.after);
  return { ...change, before: pickFields(change.before, fields), after: pickFields(change.after, fields) };
}

function openingOf({ entries }: TranscriptRecord): string | undefined {
  const first = entries.find(({ kind }) => kind === "user");
  return first?.kind === "user" ? shorten(first.text, LONGEST_OPENING) : undefined;
}
