// What `--stop-early` runs next, and what a run that has left trials out can still say of a requirement.

import { plural, shorten } from "../base/words.ts";
import { BASELINE, type TrialId, type VerdictRecord } from "../episode/records.ts";
import type { TaskRecord } from "../run/format.ts";
import type { Picker } from "../run/schedule.ts";
import { madeFalseClaim } from "./agreement.ts";
import { sum } from "./arithmetic.ts";
import type { Assessment } from "./check-requirements.ts";
import { count, percentRange } from "./display.ts";
import type { Range } from "./intervals.ts";
import type { Requirement, Threshold } from "./require.ts";
import { SequentialTest } from "./sequential.ts";
import type { Summary, TaskSummary } from "./summary.ts";
import { MARKS } from "./tally.ts";

export interface EarlyStopSetup {
  readonly requirements: readonly Requirement[];
  readonly baseline?: Pick<Summary, "byTask">;
  readonly tasks: readonly Pick<TaskRecord, "id" | "ownDigest">[];
  readonly k: number;
  readonly margin: number;
  readonly condition?: string;
  /** Tasks whose rubrics nobody will read. One pass of theirs holds back a requirement, so it is looked for. */
  readonly unjudged?: ReadonlySet<string>;
}

interface TaskState {
  readonly id: string;
  /** The baseline's results, if it has this very task. */
  readonly before: TaskSummary | undefined;
  /** The baseline has another version of it, so no test can use it, and only all its trials can clear it. */
  readonly edited: boolean;
  /** A mark for each trial that has been started. */
  readonly marks: (string | undefined)[];
  /** The graded trials before the first that is still to come. A later one may have ended sooner because it failed. */
  after: boolean[];
  passed: number;
  failed: number;
  running: number;
}

/** An open requirement says how many graded trials it would like of each task. */
type Answer = Assessment | ((task: TaskState) => number);

const RUNNING = "…";
// A small suite runs rounds ahead, so that it need not wait for the slowest trial of each.
const TRIALS_AHEAD = 64;
// A look takes time in proportion to the tasks, so a large suite is not looked at after every trial.
const LOOKS_A_ROUND = 256;

export class EarlyStop implements Picker {
  readonly #setup: EarlyStopSetup;
  readonly #tasks: ReadonlyMap<string, TaskState>;
  readonly #test: SequentialTest;
  #falseClaims = 0;
  #queue: { task: string; trial: number }[] = [];
  #sinceLook = 0;

  constructor(setup: EarlyStopSetup) {
    const earlier = new Map(setup.baseline?.byTask.map((task) => [task.id, task]));
    const states = setup.tasks.map(({ id, ownDigest }): [string, TaskState] => {
      const found = earlier.get(id);
      const edited = found !== undefined && found.ownDigest !== ownDigest;
      const before = found && !edited && found.passed + found.failed > 0 ? found : undefined;
      return [id, { id, before, edited, marks: [], after: [], passed: 0, failed: 0, running: 0 }];
    });
    this.#setup = setup;
    this.#tasks = new Map(states);
    this.#test = new SequentialTest(setup.k, setup.margin);
  }

  /** As things stood when a stored run stopped. */
  static of(summary: Summary, setup: Pick<EarlyStopSetup, "requirements" | "baseline" | "margin">): EarlyStop {
    const early = new EarlyStop({ ...setup, tasks: summary.byTask, k: summary.k });
    for (const { id, trials = "" } of summary.byTask) {
      for (const [at, mark] of [...trials].entries()) if (mark !== MARKS.none) early.#mark(id, at + 1, mark);
    }
    early.#falseClaims = summary.falseClaims;
    return early;
  }

  get hasLeftOut(): boolean {
    return [...this.#tasks.values()].some(({ marks }) => marks.filter(Boolean).length < this.#setup.k);
  }

  record(verdict: VerdictRecord): void {
    this.#mark(verdict.task, verdict.trial, MARKS[verdict.status]);
    if (verdict.trial <= this.#setup.k && madeFalseClaim(verdict)) this.#falseClaims++;
    if (++this.#sinceLook * LOOKS_A_ROUND >= this.#tasks.size) this.#queue = [];
  }

  upcoming(most: number): string[] {
    return this.#queue
      .slice(-most)
      .map(({ task }) => task)
      .reverse();
  }

  next(): TrialId | undefined {
    if (this.#queue.length === 0) this.#look();
    const id = this.#queue.pop();
    if (id) this.#mark(id.task, id.trial, RUNNING);
    return id && { ...id, condition: this.#setup.condition ?? BASELINE };
  }

  /** Nothing, while trials that have not been run could change the answer. */
  assess(requirement: Requirement): Assessment | undefined {
    const answer = this.#answer(requirement);
    return typeof answer === "function" ? undefined : answer;
  }

  #mark(id: string, trial: number, mark: string): void {
    const task = this.#tasks.get(id);
    if (!task || trial > this.#setup.k) return;
    task.running += Number(mark === RUNNING) - Number(task.marks[trial - 1] === RUNNING);
    task.passed += Number(mark === MARKS.pass);
    task.failed += Number(mark === MARKS.fail);
    task.marks[trial - 1] = mark;
    const gap = task.marks.findIndex((one) => one === undefined || one === RUNNING);
    const leading = task.marks.slice(0, gap === -1 ? undefined : gap);
    task.after = leading.flatMap((one) => (one === MARKS.error ? [] : one === MARKS.pass));
  }

  #look(): void {
    this.#sinceLook = 0;
    const open = this.#setup.requirements.map((one) => this.#answer(one)).filter((one) => typeof one === "function");
    const { k, unjudged } = this.#setup;
    const unread = (task: TaskState) => unjudged?.has(task.id);
    const tasks = [...this.#tasks.values()];
    if (!tasks.some((task) => unread(task) && task.passed > 0)) open.push((task) => (unread(task) ? k : 0));
    const wanted = tasks.flatMap((task) => {
      const free = task.marks.findIndex((mark) => !mark);
      const trial = (free === -1 ? task.marks.length : free) + 1;
      const isWanted = open.some((wants) => task.passed + task.failed + task.running < wants(task));
      return isWanted && trial <= k ? { task: task.id, trial } : [];
    });
    const round = wanted.reduce((least, { trial }) => Math.min(least, trial), Infinity);
    this.#queue = wanted.filter(({ trial }) => trial === round).reverse();
  }

  #answer(requirement: Requirement): Answer {
    return requirement.kind === "threshold" ? this.#figure(requirement) : this.#noRegression();
  }

  #figure({ figure, holds, threshold }: Threshold): Answer {
    const { k } = this.#setup;
    const tasks = [...this.#tasks.values()];
    const { ofTask } = figure;
    if (!ofTask) return () => k;
    const rangeOf = (task: TaskState) => ofTask({ ...task, k, tasks: tasks.length });
    const known = figure.countsClaims ? this.#falseClaims : 0;
    const ranges = tasks.map(rangeOf);
    const [low, high] = [known + sum(ranges.map((one) => one.low)), known + sum(ranges.map((one) => one.high))];
    const met = holds(low) && holds(high);
    if (met || !(holds(low) || holds(high) || (low < threshold && threshold < high && holds(threshold)))) {
      return { met, found: `it is ${shown({ low, high }, figure.unit)}, however the other trials go` };
    }
    return (task) => (rangeOf(task).low < rangeOf(task).high ? k : 0);
  }

  #noRegression(): Answer {
    const { k, margin } = this.#setup;
    const tasks = [...this.#tasks.values()];
    const paired = tasks.flatMap(({ id, before, after }) => (before ? { id, before, after } : []));
    const { rounds, together, collapsed, inDoubt } = this.#test.read(paired);
    if (collapsed.length > 0) {
      const which = shorten(collapsed.join(", "), 200);
      return { met: false, found: `${plural(collapsed.length, "task")} fell beyond chance: ${which}` };
    }
    const common = `${plural(paired.length, "task")} in common`;
    const worst = inDoubt.length > 0 ? `, above all ${shorten(inDoubt.join(", "), 200)}` : "";
    if (together === "fell") return { met: false, found: `${common} fell by more than a rerun explains${worst}` };

    const doubted = new Set(inDoubt);
    // Only the test of a whole run can settle a task that is still in doubt after all its trials.
    if (paired.some(({ id, after }) => doubted.has(id) && after.length === k)) return () => k;
    const forAll = together ? 1 : rounds + Math.ceil(TRIALS_AHEAD / paired.length);
    const wants = ({ id, before, edited, after }: TaskState) =>
      edited ? k : Math.max(before ? forAll : 1, doubted.has(id) ? after.length + 1 : 0);
    if (!together || tasks.some((task) => task.after.length < wants(task))) return wants;
    return { met: true, found: `no fall of over ${count(margin * 100)} points on ${common}, and none has collapsed` };
  }
}

function shown(range: Range, unit: Threshold["figure"]["unit"]): string {
  if (unit === "share") return percentRange(range);
  return range.low === range.high ? count(range.low) : `${count(range.low)} to ${count(range.high)}`;
}
